"""Running the human-like listener and the baseline on a task's clips.

Both learn from true labels: those of other clips from the engine, or where there is no engine,
those of the other items. No participant's answer reaches them here.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from ..experiment.design import Design
from ..experiment.study import Study
from ..model import baseline, ear, listener
from ..stimuli.audio import read_clip
from ..stimuli.bank import solve_missing
from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from ..stimuli.installation import installation_digest
from ..stimuli.parallel import Progress, parallel_map, silent
from .answers import places
from .trials import TaskSheet

FOLDS = 5
_LEARNED_PER_CLIP, _LEARNED_PER_OPTION, _MOST_LEARNED = 12, 8, 600
_BATCH = 25  # clips
_WORTH_PROCESSES = 400  # clips


class Hearing(NamedTuple):
    """What the two make of a task's items, in the order of its sheet."""

    listener: np.ndarray  # [settings, items, options], for all the limits but the lapse rate
    baseline: np.ndarray  # [items, options]
    learned: int  # from how many clips of the engine


class _Sounds(NamedTuple):
    cues: np.ndarray
    features: np.ndarray

    def only(self, chosen: np.ndarray) -> "_Sounds":
        return _Sounds(self.cues[chosen], self.features[chosen])


def hear_study(
    study: Study,
    design: Design,
    sheets: Sequence[TaskSheet],
    jobs: int | None = None,
    progress: Progress = silent,
) -> dict[str, Hearing]:
    """By task. The results are kept beside those of the other models."""
    key = hashlib.sha256(Path(__file__).read_bytes())
    key.update(f"{study.design()} {list(design.clips)} {installation_digest()}".encode())
    kept = study.folder / "models" / f"listeners-{key.hexdigest()[:12]}.npz"
    try:
        with kept.open("rb") as file, np.load(file) as stored:
            return {
                sheet.name: Hearing(stored[f"l{n}"], stored[f"b{n}"], int(stored[f"n{n}"]))
                for n, sheet in enumerate(sheets)
                if f"n{n}" in stored
            }
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):  # not yet run, or cut short
        hearings = _hear_study(study, design, {s.name: s for s in sheets}, jobs, progress)
    arrays: dict[str, Any] = {
        f"{part}{n}": array
        for n, sheet in enumerate(sheets)
        for part, array in zip("lbn", hearings.get(sheet.name, ()), strict=False)
    }
    kept.parent.mkdir(exist_ok=True)
    with replacing(kept) as partial, partial.open("wb") as new:
        np.savez(new, **arrays)
    return hearings


def _hear_study(
    study: Study, design: Design, sheets: dict[str, TaskSheet], jobs: int | None, progress: Progress
) -> dict[str, Hearing]:
    hearings: dict[str, Hearing] = {}
    files = {clip.item: clip.path(study.folder) for clip in design.select("test")}
    lessons = {name: _lesson(study, design, name) for name in design.heard_by_models()}
    events = [event for lesson in lessons.values() for event in lesson]
    if events:
        solve_missing(study.prior.bodies(), progress)
    heard = iter(_listen_to_events(events, jobs, progress))
    for name, block in design.blocks.items():
        own = [sheets[task.name] for task in block.tasks]
        if name not in lessons:
            hearings |= hear_files(own, files, progress)
            continue
        audible = [(event, sound) for event in lessons[name] if (sound := next(heard))]
        known = _stacked(sound for _, sound in audible)
        tests = _stacked(_listen(read_clip(files[item])) for item in own[0].truths.index)
        for task in block.tasks:
            labels = np.array([task.options.index(task.answer(event)) for event, _ in audible])
            judged = _judge(known, labels, tests, len(task.options))
            hearings[task.name] = Hearing(*judged, len(audible))
    return hearings


def hear_files(
    sheets: Sequence[TaskSheet], files: Mapping[str, Path], progress: Progress = silent
) -> dict[str, Hearing]:
    """By cross-validation, for tasks with enough items of each class and all their files."""
    hearings, sounds = {}, {}
    for sheet in sheets:
        items, labels = sheet.truths.index, places(sheet.truths, sheet.options)
        counts = sheet.truths.value_counts()
        if len(counts) < 2 or counts.min() < FOLDS or not items.isin(list(files)).all():
            continue
        for done, item in enumerate(items, 1):
            if item not in sounds:
                sounds[item] = _listen(read_audio(files[item]))
            progress("Listening", done, len(items))
        heard = _stacked(sounds[item] for item in items)
        folds = pd.Series(labels).groupby(labels).cumcount().to_numpy() % FOLDS
        parts = [
            _judge(heard.only(~out), labels[~out], heard.only(out), len(sheet.options))
            for out in folds == np.arange(FOLDS)[:, None]
        ]
        order = np.argsort(np.argsort(folds, kind="stable"))
        both = (np.concatenate(part, axis=-2)[..., order, :] for part in zip(*parts, strict=True))
        hearings[sheet.name] = Hearing(next(both), next(both), 0)
    return hearings


def read_audio(file: Path) -> np.ndarray:
    try:
        return read_clip(file)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _lesson(study: Study, design: Design, name: str) -> Sequence[Any]:
    """Events like a block's, from a random stream that no clip of the study has."""
    block = design.blocks[name]
    count = max(
        min(_LEARNED_PER_CLIP * study.settings.blocks[name].clips, _MOST_LEARNED),
        _LEARNED_PER_OPTION * max(len(task.options) for task in block.tasks),
    )
    return block.tests(count, study.stream(name, "lesson"))


def _listen_to_events(
    events: list[Any], jobs: int | None, progress: Progress
) -> list[_Sounds | None]:
    batches = [events[start : start + _BATCH] for start in range(0, len(events), _BATCH)]
    jobs = 1 if len(events) < _WORTH_PROCESSES else jobs
    heard: list[_Sounds | None] = []
    for batch in parallel_map(_listen_to_batch, batches, len(batches), jobs):
        heard += batch
        progress("Teaching the listeners", len(heard), len(events))
    return heard


def _listen_to_batch(events: list[Any]) -> list[_Sounds | None]:
    def attempt(event: Any) -> _Sounds | None:
        try:
            return _listen(event.clip())
        except InputError:  # it makes no sound, so it could not be in a study either
            return None

    return [attempt(event) for event in events]


def _listen(samples: np.ndarray) -> _Sounds:
    power = ear.band_power(samples)
    return _Sounds(ear.cues(power), baseline.acoustic_features(power))


def _stacked(sounds: Iterable[_Sounds]) -> _Sounds:
    return _Sounds(*map(np.array, zip(*sounds, strict=True)))


def _judge(
    known: _Sounds, labels: np.ndarray, heard: _Sounds, options: int
) -> tuple[np.ndarray, np.ndarray]:
    taught, labels = np.unique(labels, return_inverse=True)
    among_all = np.eye(options, dtype=np.float32)[taught]
    listened = listener.answer_probabilities(known.cues, labels, heard.cues)
    return (
        listened.reshape(-1, *listened.shape[-2:]) @ among_all,
        baseline.classify(known.features, labels, heard.features) @ among_all,
    )
