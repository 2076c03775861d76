"""A study's clips: drawing them, and keeping their files as participants heard them."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ..stimuli.audio import RATE, wav_bytes
from ..stimuli.drop import DURATION, Drop
from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from ..stimuli.parallel import parallel_map
from ..stimuli.scenes import Event
from .recordings import Beeps, Recording
from .study import Study

Role = Literal["test", "example", "catch", "volume"]
Stimulus = Event | Recording | Beeps
Planned = tuple[str | None, Role, Stimulus]  # the first is the block

POSES_PER_SECOND = 100


@dataclass(frozen=True)
class Clip:
    block: str | None
    role: Role
    sha256: str  # of the file
    stimulus: Stimulus
    truths: dict[str, str]  # by task
    poses: list[list[float]]  # position and quaternion, for examples whose fall is shown

    @property
    def item(self) -> str:
        """The clip's name everywhere. It follows from the sound alone, so it tells nothing."""
        return self.sha256[:16]

    @property
    def drop(self) -> Drop:
        if not isinstance(self.stimulus, Drop):
            raise TypeError(f"clip {self.item} is not of a drop")
        return self.stimulus

    def path(self, folder: Path) -> Path:
        return folder / "clips" / f"{self.item}.wav"


def stored_form(study: Study, stimulus: Any) -> dict[str, Any]:
    """Without the paths of the experimenter's files, so that the study's folder can move."""
    paths = study.settings.scene.paths
    return {key: value for key, value in asdict(stimulus).items() if key not in paths}


def from_stored_form(
    study: Study, block: str | None, role: Role, stored: dict[str, Any]
) -> Stimulus:
    if role == "catch":
        return Beeps(**stored)
    if block is not None and not study.blocks[block].simulated:
        return Recording(**stored)
    return study.settings.scene.restored(stored, study.prior)


def draw_stimuli(study: Study) -> Iterator[Planned]:
    """Every clip's block, role and stimulus."""
    for event in study.settings.scene.loud_and_faint(study.prior):
        yield None, "volume", event
    for name, block in study.blocks.items():
        counts = study.settings.blocks[name]
        for stimulus in block.examples(counts.examples, study.stream(name, "example")):
            yield name, "example", stimulus
        for stimulus in block.tests(counts.clips, study.stream(name, "test")):
            yield name, "test", stimulus
        for_catches = study.stream(name, "catch")
        for _ in range(study.settings.quality.catch_trials):
            yield name, "catch", Beeps(for_catches.uniform(500, 900))


def make_clips(study: Study, planned: list[Planned]) -> Iterator[Clip]:
    """Write the files, and yield their clips in order."""
    for (block, role, stimulus), (sound, poses) in zip(
        planned, _sounds(study, planned), strict=True
    ):
        tasks = study.blocks[block].tasks if block is not None and role != "catch" else ()
        truths = {task.name: task.answer(stimulus) for task in tasks}
        clip = Clip(block, role, hashlib.sha256(sound).hexdigest(), stimulus, truths, poses)
        _store(clip.path(study.folder), sound)
        yield clip


def restore_clips(study: Study, clips: Iterable[Clip]) -> None:
    """Check the clips' files, and make again any that are missing or damaged."""

    def intact(clip: Clip) -> bool:
        path = clip.path(study.folder)
        return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == clip.sha256

    lost = [clip for clip in clips if not intact(clip)]
    sounds = _sounds(study, [(clip.block, clip.role, clip.stimulus) for clip in lost])
    for clip, (sound, _) in zip(lost, sounds, strict=True):
        if hashlib.sha256(sound).hexdigest() != clip.sha256:
            raise InputError(
                f"{clip.path(study.folder)} is missing or changed, and this installation renders "
                "it differently; restore it from a backup"
            )
        _store(clip.path(study.folder), sound)


def _sounds(study: Study, planned: list[Planned]) -> Iterator[tuple[bytes, list]]:
    """Each WAV file, and the poses of a fall that is shown. A block's files are equally long."""

    @cache
    def length(block: str | None) -> int:
        recordings = [
            s for name, _, s in draw_stimuli(study) if name == block and isinstance(s, Recording)
        ]
        lengths = [len(recording.samples(study.folder)) for recording in recordings]
        return max(RATE, *lengths) if lengths else DURATION * RATE

    events = [
        (stimulus, role == "example" and study.blocks[str(block)].shows == "fall")
        for block, role, stimulus in planned
        if not isinstance(stimulus, Recording | Beeps)
    ]
    # Unless the engine is loaded already, other processes run it, and a server stays small.
    jobs = 1 if "numba" in sys.modules else 2
    with closing(parallel_map(_render, events, len(events), jobs)) as rendered:
        for block, _, stimulus in planned:
            if not isinstance(stimulus, Recording | Beeps):
                yield next(rendered)
                continue
            samples = (
                stimulus.samples()
                if isinstance(stimulus, Beeps)
                else stimulus.samples(study.folder)
            )
            yield wav_bytes(np.pad(samples, (0, length(block) - len(samples)))), []


def _render(job: tuple[Any, bool]) -> tuple[bytes, list]:
    event, shown = job
    return wav_bytes(event.clip()), _poses(event) if shown else []


def _poses(drop: Drop) -> list[list[float]]:
    from ..stimuli.fall import STEP_RATES, trajectory

    motion, every = trajectory(drop), STEP_RATES[drop.setting] // POSES_PER_SECOND
    return np.c_[motion.positions, motion.orientations][::every].round(4).tolist()


def _store(path: Path, sound: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(sound)
        file.flush()
        os.fsync(file.fileno())
