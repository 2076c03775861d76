"""Running the human-like listener and the baseline, and fitting the listener to participants.

Both learn from true labels: those of other clips from the engine, or where there is no engine,
those of the other items. No participant's answer reaches them before `fit_listener`.
"""

import hashlib
import zlib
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
from .answers import Answers, places
from .prediction import best_without_each, log_likelihoods, refits, with_guesses
from .trials import COLUMNS, Beliefs, TaskSheet

LISTENER, BASELINE = "human-like", "baseline"
RUNS = 100  # how often the listener answers each clip
FOLDS = 5

_LEARNED_PER_CLIP, _LEARNED_PER_OPTION, _MOST_LEARNED = 12, 8, 600
_LEARNING_STREAM = 4  # the streams 1 to 3 of a block draw its examples, tests and catch trials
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
    seeds = study.settings.seed, zlib.crc32(name.encode()), _LEARNING_STREAM
    return block.tests(count, np.random.default_rng(seeds))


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


def fit_listener(
    hearings: Mapping[str, Hearing],
    items: Mapping[str, pd.Index],
    people: Mapping[str, Answers],
    seed: int = 0,
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """One set of limits for all the tasks, by maximum likelihood on their grid.

    Returns each task's [items, options] of probabilities, where a clip's are from a fit to the
    other clips, and a description of the fit to all of them.
    """
    lapses = np.array(listener.LAPSES)
    clips = pd.Index(sorted({item for task in hearings for item in items[task]}))
    columns = {task: clips.get_indexer(items[task]) for task in hearings}
    settings = len(next(iter(hearings.values())).listener)
    likelihoods = np.zeros((settings, len(lapses), len(clips)))
    for task, hearing in hearings.items():
        likelihoods[..., columns[task]] += log_likelihoods(
            hearing.listener, lapses, people[task].choices
        )
    setting, lapse = best_without_each(likelihoods)
    held_out = {
        task: with_guesses(
            hearings[task].listener[setting[own], np.arange(len(own))],
            lapses[lapse[own], None],
            people[task].options,
        )
        for task, own in columns.items()
    }
    best = refits(likelihoods, seed).argmax(axis=1)
    steps = np.unravel_index(best, [len(values) for values in listener.LIMITS.values()])
    return held_out, {
        name: {
            "value": values[chosen[0]],
            "grid": list(values),
            "stability": float(np.mean(chosen[1:] == chosen[0])),
        }
        for (name, values), chosen in zip(listener.LIMITS.items(), steps, strict=True)
    }


def add_listeners(
    sheets: Sequence[TaskSheet],
    hearings: Mapping[str, Hearing],
    people: Mapping[str, pd.DataFrame],
    seed: int = 0,
) -> tuple[list[pd.DataFrame], dict[str, dict[str, Any]]]:
    """Enter the two's beliefs on the sheets. Returns their trials, and a description of each.

    `people` has the rows of each task. Without any, there is nothing to fit the listener to.
    """
    heard = {sheet.name: sheet for sheet in sheets if sheet.name in hearings}
    if not heard:
        return [], {}
    learned = {"learned_from": {task: hearings[task].learned for task in heard}}
    models: dict[str, dict[str, Any]] = {BASELINE: learned}
    tables, rng = [], np.random.default_rng(seed)
    if any(len(people[task]) for task in heard):
        held_out, limits = fit_listener(
            hearings,
            {task: sheet.truths.index for task, sheet in heard.items()},
            {task: sheet.answers(people[task]) for task, sheet in heard.items()},
            seed,
        )
        models = {LISTENER: learned | {"runs": RUNS, "limits": limits}} | models
        for task, shares in held_out.items():
            heard[task].beliefs[LISTENER] = Beliefs(shares, fitted=True)
            # Evenly spaced draws give each option its share of the runs, to within one.
            draws = (np.arange(RUNS) + rng.random((len(shares), 1))) / RUNS
            chosen = (draws[..., None] >= shares.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
            tables.append(_trials(LISTENER, heard[task], chosen))
    for task, sheet in heard.items():
        sheet.beliefs[BASELINE] = Beliefs(hearings[task].baseline, fitted=False)
        tables.append(_trials(BASELINE, sheet, hearings[task].baseline.argmax(axis=1)[:, None]))
    return tables, models


def _trials(name: str, sheet: TaskSheet, chosen: np.ndarray) -> pd.DataFrame:
    """From [items, runs] of options."""
    truths = sheet.truths.repeat(chosen.shape[1])
    responses = np.array(sheet.options, object)[chosen.ravel()]
    values = name, "model", sheet.name, truths.index, truths.to_numpy(), responses
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True)))
