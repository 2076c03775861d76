"""A study's clips: drawing them, and keeping their files as participants heard them."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from ..stimuli.audio import wav_bytes
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from .blocks import BLOCKS
from .study import Settings

Role = Literal["test", "example", "volume"]

POSES_PER_SECOND = 100
# The loudest and the faintest kind of sound that the blocks hold.
_VOLUME_DROPS = (
    Drop("cube", 7e6, 1.2, 0.7, alpha=1e-8, beta=2, rotation=(0.2, 0.4, 0.4, 0.8)),
    Drop("cube", 27e6, 1.2, 0.7, alpha=8e-6, beta=30, rotation=(0.2, 0.4, 0.4, 0.8)),
)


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


def draw_drops(settings: Settings) -> Iterator[tuple[str | None, Role, Drop]]:
    """Every clip's block, role and drop. Each block and role has a random stream of its own."""
    for drop in _VOLUME_DROPS:
        yield None, "volume", drop
    for name, counts in settings.blocks.items():
        stream = [settings.seed, zlib.crc32(name.encode())]
        for drop in BLOCKS[name].examples(counts.examples, np.random.default_rng([*stream, 1])):
            yield name, "example", drop
        for drop in BLOCKS[name].tests(counts.clips, np.random.default_rng([*stream, 2])):
            yield name, "test", drop


def make_clip(folder: Path, block: str | None, role: Role, drop: Drop) -> Clip:
    """Render a drop into the study's folder."""
    from ..stimuli.fall import STEP, trajectory

    truths, poses = {}, []
    if block is not None:
        truths = {task.name: task.answer(drop) for task in BLOCKS[block].tasks}
        if role == "example" and BLOCKS[block].shows == "fall":
            motion = trajectory(drop)
            every = round(1 / POSES_PER_SECOND / STEP)
            poses = np.c_[motion.positions, motion.orientations][::every].round(4).tolist()
    sound = _render(drop)
    clip = Clip(block, role, hashlib.sha256(sound).hexdigest(), drop, truths, poses)
    _store(clip.path(folder), sound)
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
