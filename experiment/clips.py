"""A study's clips: drawing them, and keeping their files as participants heard them."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ..stimuli.audio import wav_bytes
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from ..stimuli.materials import Material
from .study import Study

Role = Literal["test", "example", "volume"]

POSES_PER_SECOND = 100
_RINGING = Material(7e6, alpha=1e-8, beta=2, restitution=0.7)
_DULL = Material(27e6, alpha=8e-6, beta=30, restitution=0.7)


@dataclass(frozen=True)
class Clip:
    block: str | None
    role: Role
    sha256: str  # of the file
    drop: Drop
    truths: dict[str, str]  # by task
    poses: list[list[float]]  # position and quaternion, for examples whose fall is shown

    @property
    def item(self) -> str:
        """The clip's name everywhere. It follows from the sound alone, so it tells nothing."""
        return self.sha256[:16]

    def path(self, folder: Path) -> Path:
        return folder / "clips" / f"{self.item}.wav"


def draw_drops(study: Study) -> Iterator[tuple[str | None, Role, Drop]]:
    """Every clip's block, role and drop. Each block and role has a random stream of its own."""
    # The loudest and the faintest kind of sound, for setting the volume.
    rng = np.random.default_rng(0)
    sample = replace(study.prior.sample(rng), shape="cube", mesh=None)
    for material in (_RINGING, _DULL):
        yield None, "volume", sample.made_of(material)
    for name, block in study.blocks().items():
        counts, stream = (
            study.settings.blocks[name],
            [study.settings.seed, zlib.crc32(name.encode())],
        )
        for drop in block.examples(counts.examples, np.random.default_rng([*stream, 1])):
            yield name, "example", drop
        for drop in block.tests(counts.clips, np.random.default_rng([*stream, 2])):
            yield name, "test", drop


def make_clip(study: Study, block: str | None, role: Role, drop: Drop) -> Clip:
    """Render a drop into the study's folder."""
    from ..stimuli.fall import STEP_RATES, trajectory

    truths, poses = {}, []
    if block is not None:
        definition = study.blocks()[block]
        truths = {task.name: task.answer(drop) for task in definition.tasks}
        if role == "example" and definition.shows == "fall":
            motion = trajectory(drop)
            every = STEP_RATES[drop.setting] // POSES_PER_SECOND
            poses = np.c_[motion.positions, motion.orientations][::every].round(4).tolist()
    sound = _render(drop)
    clip = Clip(block, role, hashlib.sha256(sound).hexdigest(), drop, truths, poses)
    _store(clip.path(study.folder), sound)
    return clip


def restore_clip(folder: Path, clip: Clip) -> None:
    """Check a clip's file, and render it again if it is missing or damaged."""
    path = clip.path(folder)
    if path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == clip.sha256:
        return
    sound = _render(clip.drop)
    if hashlib.sha256(sound).hexdigest() != clip.sha256:
        raise InputError(
            f"{path} is missing or changed, and this installation renders it differently; "
            "restore it from a backup"
        )
    _store(path, sound)


def _render(drop: Drop) -> bytes:
    from ..stimuli.render import render  # a study whose clips are all there needs no engine

    return wav_bytes(render(drop))


def _store(path: Path, sound: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(sound)
        file.flush()
        os.fsync(file.fileno())
