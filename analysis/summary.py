"""The statistics of a trial table, laid out as in `summary.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from .answers import BLANK, Answers, places
from .bootstrap import RESAMPLES, strata
from .estimates import Estimate, entries, equivalence
from .prediction import GUESS_RATES, Bits, behind_best, information, predict, yardsticks
from .scores import AGREEMENTS, compare, perform
from .trials import KINDS, TaskSheet

MARGIN = 0.1
_BINS, _LEAST_IN_BIN, _MOST_LEVELS = 4, 3, 8
_DISPUTED = 3  # clips of each task
_NOBODY = Estimate(why="no person has answered")
_TRUTH, _OTHERS = ("yardstick", "truth"), ("yardstick", "others")


@dataclass(frozen=True)
class Method:
    resamples: int = RESAMPLES
    margin: float = MARGIN  # of equivalence, in accuracy and in kappa
    seed: int = 0

    def __post_init__(self) -> None:
        if not 100 <= self.resamples <= 100_000:
            raise InputError(f"resamples must be between 100 and 100000, not {self.resamples}")
        if not 0 < self.margin < 1:
            raise InputError(
                f"the margin must be between 0 and 1, as in 0.1 for ten points, not {self.margin:g}"
            )


@dataclass(frozen=True, eq=False)
class _Run:
    """A model's answers to a task."""

    sweeps: list[int]
    by_sweep: Answers  # with a sweep in place of each observer
    held: np.ndarray  # [sweeps, items]: the latest sweep that has an answer to the item

    @cached_property
    def final(self) -> Answers:
        every = self.by_sweep
        last = every.observer == self.held[-1, every.item]
        first = np.zeros(last.sum(), int)
        return Answers(
            every.options, every.truths, 1, first, every.item[last], every.response[last]
        )

    def _held(self, values: np.ndarray | None) -> np.ndarray:
        return np.take_along_axis(self.by_sweep.total(values), self.held, axis=0)

    def curve(self, scores: np.ndarray) -> list[float]:
        means = self._held(scores).sum(axis=1) / self._held(None).sum(axis=1)
        return means.round(12).tolist() if len(self.sweeps) > 1 else []

    def shares(self) -> np.ndarray:
        """[sweeps, items, options]. No answer is no preference."""
        responses, options = self.by_sweep.response, self.by_sweep.options
        votes = [
            self._held((responses == o) + (responses == BLANK) / options) for o in range(options)
        ]
        return np.stack(votes, axis=2) / np.maximum(self._held(None), 1)[..., None]


def _run(sheet: TaskSheet, trials: pd.DataFrame) -> _Run:
    numbers = trials["sweep"].fillna(0) if "sweep" in trials else np.zeros(len(trials))
    sweeps, step = np.unique(np.asarray(numbers, int), return_inverse=True)
    answers = replace(sheet.answers(trials), observers=len(sweeps), observer=step)
    latest = np.where(answers.given > 0, np.arange(len(sweeps))[:, None], 0)
    return _Run(sweeps.tolist(), answers, np.maximum.accumulate(latest))


def summarise(
    sheets: Sequence[TaskSheet],
    trials: Mapping[str, pd.DataFrame],
    method: Method,
    progress: Progress = silent,
) -> dict[str, Any]:
    """`trials` has each task's rows, without those that are excluded."""
    kind = main_kind(trials)
    tasks, predicted = {}, {}
    for sheet in sheets:
        task = _Task(sheet, trials[sheet.name], method)
        tasks[sheet.name] = task.summary(kind)
        if kind in task.predicted:
            predicted[sheet.name] = task.predicted[kind]
        progress("Resampling", len(tasks), len(sheets))
    return {"compared_with": kind, "ranking": _ranking(predicted, method), "tasks": tasks}


def main_kind(trials: Mapping[str, pd.DataFrame]) -> str | None:
    """Whom models are fitted to and ranked by: people, and only without any, simulated ones."""
    present = {kind for rows in trials.values() for kind in rows["kind"].unique()}
    return next((kind for kind in KINDS if kind in present), None)


_Predicted = tuple[pd.DataFrame, dict[Any, Bits]]  # answers, and each predictor's bits


class _Task:
    def __init__(self, sheet: TaskSheet, trials: pd.DataFrame, method: Method) -> None:
        self.sheet, self.method = sheet, method
        rows = dict(iter(trials.groupby("kind", observed=True)))
        self.rows = {kind: rows.get(kind, trials.iloc[:0]) for kind in (*KINDS, "model")}
        self.people = {kind: sheet.answers(self.rows[kind]) for kind in KINDS}
        self.runs = {
            str(name): _run(sheet, own)
            for name, own in self.rows["model"].groupby("observer", observed=True, sort=False)
        }
        self.bins = _bins(sheet.latent)
        self.settings = method.resamples, method.seed, self.bins, sheet.credits
        self.predicted: dict[str, _Predicted] = {}

    def summary(self, main: str | None) -> dict[str, Any]:
        sheet, truths = self.sheet, self.people["human"].truths
        summary: dict[str, Any] = {
            "label": sheet.label,
            "question": sheet.question,
            "options": list(sheet.options),
            "items": len(truths),
            "chance": 1 / len(sheet.options),
            "majority": int(np.bincount(truths).max()) / len(truths),
            "stratified": bool(strata(truths).any()),
            "latent": self._latent(),
        }
        if sheet.credits is not None:
            summary["credit_chance"] = round(float(sheet.credits[truths, :-1].mean()), 12)
        against = {}
        for kind in KINDS:
            summary[kind], against[kind] = self._group(kind, kind == main)
        summary["models"] = {
            name: _joined(
                self._model(run),
                against["human"][name],
                {"simulated": against["simulated"][name] if self.people["simulated"] else None},
            )
            for name, run in self.runs.items()
        }
        return summary | {"disagreements": self._disagreements(self.people[main]) if main else []}

    def _group(self, kind: str, main: bool) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        """The numbers of one kind of participant, and those of each model against them."""
        people, margin = self.people[kind], self.method.margin
        gaps = [f"{key}_gap" for key in ("accuracy", *AGREEMENTS)]
        if people:
            finals = {name: run.final for name, run in self.runs.items()}
            own, compared = compare(people, finals, *self.settings)
            bits, fits = self._predict(kind, main)
        else:
            own, fits = dict.fromkeys(("accuracy", "d_prime", "credit", *AGREEMENTS), _NOBODY), {}
            compared = {name: dict.fromkeys((*AGREEMENTS, *gaps), _NOBODY) for name in self.runs}
            bits = dict.fromkeys((_OTHERS, _TRUTH, *self.runs), _NOBODY)
        group = _joined(
            {"observers": people.observers},
            self._performance(people, own),
            entries(**{key: own[key] for key in AGREEMENTS}),
            entries(bits=bits[_OTHERS], bits_from_truth=bits[_TRUTH]),
        )
        return group, {
            name: entries(**found, bits=bits[name])
            | {
                "fitted": fits.get(name),
                "equivalence": {
                    key: equivalence(found[f"{key}_gap"], margin, found.get(key))
                    for key in ("accuracy", *AGREEMENTS)
                },
                "confusion_difference": _confusion_difference(self.runs[name].final, people),
            }
            for name, found in compared.items()
        }

    def _predict(self, kind: str, main: bool) -> tuple[dict[Any, Estimate], dict[str, Any]]:
        people, fits = self.people[kind], {}
        bits: dict[Any, Bits] = {("yardstick", k): v for k, v in yardsticks(people).items()}
        for name, run in self.runs.items():
            beliefs = self.sheet.beliefs.get(name)
            candidates = run.shares() if beliefs is None else beliefs.probabilities[None]
            done = beliefs is not None and beliefs.fitted and main
            prediction = predict(candidates, people, np.zeros(1) if done else GUESS_RATES)
            bits[name] = prediction.bits
            sweeps = run.sweeps[prediction.candidate] if len(run.sweeps) > 1 else None
            fits[name] = None if done else {"guess_rate": prediction.guess_rate, "sweeps": sweeps}
        answers = self.rows[kind][["observer", "item"]].astype("category")
        answers["stratum"] = strata(people.truths)[people.item]
        chosen = people.response != BLANK
        self.predicted[kind] = (
            answers[chosen],
            {key: Bits(found.each[chosen], found.unsteady) for key, found in bits.items()},
        )
        estimates = information(*self.predicted[kind], self.method.resamples, self.method.seed)
        if people.observers < 2:
            estimates[_OTHERS] = Estimate(why="it takes two participants")
        return estimates, fits

    def _model(self, run: _Run) -> dict[str, Any]:
        every, credits = run.by_sweep, self.sheet.credits
        curves = {"accuracy_by_sweep": run.curve(every.is_right)}
        if credits is not None:
            curves["credit_by_sweep"] = run.curve(credits[every.truth, every.response])
        scores = self._performance(run.final, perform(run.final, *self.settings))
        return scores | {"sweeps": run.sweeps if len(run.sweeps) > 1 else []} | curves

    def _performance(self, answers: Answers, found: dict[Any, Estimate]) -> dict[str, Any]:
        names = ["accuracy", "d_prime", *([] if self.sheet.credit is None else ["credit"])]
        count = 0 if self.bins is None else self.bins.max() + 1
        bins = [entries(x=found.get(("bin", part), _NOBODY)) for part in range(count)]
        return {
            "answers": len(answers),
            "items": int(np.count_nonzero(answers.answered)),
            "answers_by_truth": answers.by_truth.tolist(),
            "unanswered": int((answers.response == BLANK).sum()),
            **entries(**{name: found[name] for name in names}),
            "confusion": answers.confusion.tolist(),
            "accuracy_by_latent": [part["x"] for part in bins],
            "accuracy_by_latent_interval": [part["x_interval"] for part in bins],
        }

    def _latent(self) -> dict[str, Any] | None:
        latent = self.sheet.latent
        if latent is None or self.bins is None:
            return None
        parts = latent[self.bins >= 0].groupby(self.bins[self.bins >= 0])
        table = parts.agg(median="median", low="min", high="max", items="size")
        return {"name": latent.name} | {column: table[column].tolist() for column in table}

    def _disagreements(self, people: Answers) -> list[dict[str, Any]]:
        """The items on which the participants' accuracy is furthest from the models'."""
        if not (people and self.runs):
            return []
        finals = {name: run.final for name, run in self.runs.items()}
        rates = np.array([m.right[0] / np.maximum(m.answered, 1) for m in finals.values()])
        # One answer each way keeps an item that few have heard from looking extreme.
        gaps = np.abs(rates - (people.right.sum(axis=0) + 1) / (people.answered + 2)).mean(axis=0)
        order = np.argsort(-gaps.round(9), kind="stable")

        def shares(answers: Answers, item: int) -> dict[str, float]:
            counts = answers.choices[item]
            chosen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            return {
                self.sheet.options[o]: float(counts[o] / answers.answered[item]) for o in chosen
            }

        return [
            {
                "item": self.sheet.truths.index[item],
                "truth": self.sheet.truths.iloc[item],
                "answers": int(people.answered[item]),
                "accuracy_gap": round(float(gaps[item]), 12),
                "participants": shares(people, item),
                "models": {name: shares(model, item) for name, model in finals.items()},
            }
            for item in order[people.answered[order] > 0][:_DISPUTED]
        ]


def _ranking(predicted: dict[str, _Predicted], method: Method) -> dict[str, Any] | None:
    """The models by their bits over the tasks that all of them answered."""
    everyone = {key for _, bits in predicted.values() for key in bits}
    tasks = {task: found for task, found in predicted.items() if set(found[1]) == everyone}
    if not tasks or everyone == {_TRUTH, _OTHERS}:
        return None
    answers = pd.concat(
        rows.assign(stratum=rows["stratum"] * len(tasks) + number)
        for number, (rows, _) in enumerate(tasks.values())
    )
    keys = next(iter(tasks.values()))[1]
    bits = {
        key: Bits(
            np.concatenate([own[key].each for _, own in tasks.values()]),
            sum(own[key].unsteady for _, own in tasks.values()),
        )
        for key in keys
    }
    found = information(answers, bits, method.resamples, method.seed)
    ceiling, truth = found.pop(_OTHERS), found.pop(_TRUTH)
    if answers["observer"].nunique() < 2:
        ceiling = Estimate(why="it takes two participants")
    return {
        "tasks": list(tasks),
        "answers": len(answers),
        **entries(bits=ceiling, bits_from_truth=truth),
        "models": {
            name: entries(bits=found[name], bits_gap=gap)
            for name, gap in behind_best(found).items()
        },
    }


def _bins(latent: pd.Series | None) -> np.ndarray | None:
    """For each item, its level or else its quarter of the latent's range; -1 without a value."""
    if latent is None:
        return None
    count = min(_BINS, latent.count() // _LEAST_IN_BIN)
    if count < 2 or latent.nunique() < 2:
        return None
    few = latent.nunique() <= min(_MOST_LEVELS, latent.count() // _LEAST_IN_BIN)
    parts = latent if few else pd.qcut(latent, count, labels=False, duplicates="drop")
    return places(parts, pd.Index(parts.dropna().unique()).sort_values())


def _confusion_difference(model: Answers, people: Answers) -> list[list[float] | None] | None:
    """The model's shares of each true class's answers, minus the participants'."""
    if not people:
        return None
    own, theirs = (
        answers.confusion / np.maximum(answers.by_truth, 1)[:, None]
        for answers in (model.on(people.answered > 0), people)
    )
    rows = (own - theirs).round(12).tolist()
    return [row if count else None for row, count in zip(rows, people.by_truth, strict=True)]


def _joined(*parts: dict[str, Any]) -> dict[str, Any]:
    undefined = {key: why for part in parts for key, why in part.get("undefined", {}).items()}
    return {key: value for part in parts for key, value in part.items()} | {"undefined": undefined}
