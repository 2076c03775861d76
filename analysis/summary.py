"""The statistics of a trial table, laid out as in `summary.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from .answers import BLANK, Answers
from .bootstrap import RESAMPLES, strata
from .disagreements import disagreements
from .estimates import Estimate, entries, equivalence, joined
from .latent_bins import bins_of, describe_bins
from .prediction import GUESS_RATES, Bits, information, predict, yardsticks
from .ranking import OTHERS, TRUTH, Predicted, rank
from .scores import AGREEMENTS, compare, perform
from .sweeps import Sweeps, sweeps_in
from .trials import KINDS, TaskSheet, main_kind

MARGIN = 0.1
_NOBODY = Estimate(why="no person has answered")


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
    ranking = rank(predicted, method.resamples, method.seed)
    return {"compared_with": kind, "ranking": ranking, "tasks": tasks}


class _Task:
    def __init__(self, sheet: TaskSheet, trials: pd.DataFrame, method: Method) -> None:
        self.sheet, self.method = sheet, method
        rows = dict(iter(trials.groupby("kind", observed=True)))
        self.rows = {kind: rows.get(kind, trials.iloc[:0]) for kind in (*KINDS, "model")}
        self.people = {kind: sheet.answers(self.rows[kind]) for kind in KINDS}
        self.runs = {
            str(name): sweeps_in(sheet, own)
            for name, own in self.rows["model"].groupby("observer", observed=True, sort=False)
        }
        self.finals = {name: run.final for name, run in self.runs.items()}
        self.bins = bins_of(sheet.latent)
        self.settings = method.resamples, method.seed, self.bins, sheet.credits
        self.predicted: dict[str, Predicted] = {}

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
            "latent": describe_bins(sheet.latent, self.bins),
        }
        if sheet.credits is not None:
            summary["credit_chance"] = round(float(sheet.credits[truths, :-1].mean()), 12)
        against = {}
        for kind in KINDS:
            summary[kind], against[kind] = self._group(kind, kind == main)
        summary["models"] = {
            name: joined(
                self._model(run),
                against["human"][name],
                {"simulated": against["simulated"][name] if self.people["simulated"] else None},
            )
            for name, run in self.runs.items()
        }
        disputed = disagreements(sheet, self.people[main], self.finals) if main else []
        return summary | {"disagreements": disputed}

    def _group(self, kind: str, main: bool) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        """The numbers of one kind of participant, and those of each model against them."""
        people, margin = self.people[kind], self.method.margin
        gaps = [f"{key}_gap" for key in ("accuracy", *AGREEMENTS)]
        if people:
            own, compared = compare(people, self.finals, *self.settings)
            bits, fits = self._predict(kind, main)
        else:
            own, fits = dict.fromkeys(("accuracy", "d_prime", "credit", *AGREEMENTS), _NOBODY), {}
            compared = {name: dict.fromkeys((*AGREEMENTS, *gaps), _NOBODY) for name in self.runs}
            bits = dict.fromkeys((OTHERS, TRUTH, *self.runs), _NOBODY)
        group = joined(
            {"observers": people.observers},
            self._performance(people, own),
            entries(**{key: own[key] for key in AGREEMENTS}),
            entries(bits=bits[OTHERS], bits_from_truth=bits[TRUTH]),
        )
        return group, {
            name: entries(**found, bits=bits[name])
            | {
                "fitted": fits.get(name),
                "equivalence": {
                    key: equivalence(found[f"{key}_gap"], margin, found.get(key))
                    for key in ("accuracy", *AGREEMENTS)
                },
                "confusion_difference": _confusion_difference(self.finals[name], people),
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
            sweeps = run.numbers[prediction.candidate] if len(run.numbers) > 1 else None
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
            estimates[OTHERS] = Estimate(why="it takes two participants")
        return estimates, fits

    def _model(self, run: Sweeps) -> dict[str, Any]:
        every, credits = run.by_sweep, self.sheet.credits
        curves = {"accuracy_by_sweep": run.curve(every.is_right)}
        if credits is not None:
            curves["credit_by_sweep"] = run.curve(credits[every.truth, every.response])
        scores = self._performance(run.final, perform(run.final, *self.settings))
        return scores | {"sweeps": run.numbers if len(run.numbers) > 1 else []} | curves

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
