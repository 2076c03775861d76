"""One trial table for every kind of observer, and the tasks that it is about."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from .answers import Answers, answers_in

COLUMNS = ("observer", "kind", "task", "item", "truth", "response")
KINDS = ("human", "simulated")  # of participants


class Beliefs(NamedTuple):
    """A model's probabilities, which predict participants better than its answers alone."""

    probabilities: np.ndarray  # [items, options]
    fitted: bool  # to the participants' answers to other items, guesses included


@dataclass(frozen=True, eq=False)
class TaskSheet:
    """What is known of a task apart from the answers."""

    name: str
    label: str
    question: str
    options: tuple[str, ...]
    truths: pd.Series  # by item
    latent: pd.Series | None = None  # by item; its name labels an axis
    credit: Callable[[str, str], float] | None = None
    beliefs: dict[str, Beliefs] = field(default_factory=dict)  # by model

    def answers(self, trials: pd.DataFrame) -> Answers:
        return answers_in(trials, self.truths, self.options)

    @cached_property
    def credits(self) -> np.ndarray | None:
        """[truths, responses], with a last column for no answer."""
        if self.credit is None:
            return None
        return np.array([[self.credit(t, r) for r in (*self.options, "")] for t in self.options])


def by_task(trials: pd.DataFrame, tasks: Iterable[str]) -> dict[str, pd.DataFrame]:
    """The rows of each task, with only the columns that are scored."""
    scored = trials[[name for name in (*COLUMNS, "sweep") if name in trials]]
    groups = dict(iter(scored.groupby("task", observed=True)))
    return {task: groups.get(task, scored.iloc[:0]) for task in tasks}


def main_kind(trials: Mapping[str, pd.DataFrame]) -> str | None:
    """Whom models are fitted to and ranked by: people, and only without any, simulated ones."""
    present = {kind for rows in trials.values() for kind in rows["kind"].unique()}
    return next((kind for kind in KINDS if kind in present), None)
