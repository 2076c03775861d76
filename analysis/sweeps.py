"""A model's answers to a task, sweep by sweep."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from .answers import BLANK, Answers
from .trials import TaskSheet


@dataclass(frozen=True, eq=False)
class Sweeps:
    """A model without sweeps has one."""

    numbers: list[int]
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
        return means.round(12).tolist() if len(self.numbers) > 1 else []

    def shares(self) -> np.ndarray:
        """[sweeps, items, options]. No answer is no preference."""
        responses, options = self.by_sweep.response, self.by_sweep.options
        votes = [
            self._held((responses == o) + (responses == BLANK) / options) for o in range(options)
        ]
        return np.stack(votes, axis=2) / np.maximum(self._held(None), 1)[..., None]


def sweeps_in(sheet: TaskSheet, trials: pd.DataFrame) -> Sweeps:
    numbers = trials["sweep"].fillna(0) if "sweep" in trials else np.zeros(len(trials))
    sweeps, step = np.unique(np.asarray(numbers, int), return_inverse=True)
    answers = replace(sheet.answers(trials), observers=len(sweeps), observer=step)
    latest = np.where(answers.given > 0, np.arange(len(sweeps))[:, None], 0)
    return Sweeps(sweeps.tolist(), answers, np.maximum.accumulate(latest))
