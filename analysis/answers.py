"""One task's rows of the trial table, as the arrays that the statistics work on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

BLANK = -1


@dataclass(frozen=True, eq=False)
class Answers:
    """Those of a group of participants, or of one model. The last three have an entry for each.

    Everyone's answers to a task share its items and options, so they are joined on the item.
    """

    options: int
    truths: np.ndarray  # [items], an option's index
    observers: int
    observer: np.ndarray
    item: np.ndarray
    response: np.ndarray  # an option's index, or BLANK

    def __len__(self) -> int:
        return len(self.item)

    def on(self, chosen: np.ndarray) -> "Answers":
        """Those to the `chosen` items, which are numbered anew."""
        if chosen.all():
            return self
        kept, numbers = chosen[self.item], np.cumsum(chosen) - 1
        rows = self.observer[kept], numbers[self.item[kept]], self.response[kept]
        return Answers(self.options, self.truths[chosen], self.observers, *rows)

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """[observers, items]: the sum of a value over the answers, or their number."""
        shape = self.observers, len(self.truths)
        cells = self.observer * shape[1] + self.item
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).astype(float)

    @cached_property
    def truth(self) -> np.ndarray:
        return self.truths[self.item]

    @cached_property
    def is_right(self) -> np.ndarray:
        return self.response == self.truth

    @cached_property
    def given(self) -> np.ndarray:
        return self.total()

    @cached_property
    def answered(self) -> np.ndarray:
        """[items]: how many answers each has."""
        return np.bincount(self.item, minlength=len(self.truths))

    @cached_property
    def by_truth(self) -> np.ndarray:
        """[options]: how many answers each true class has."""
        return np.bincount(self.truth, minlength=self.options)

    @cached_property
    def right(self) -> np.ndarray:
        return self.total(self.is_right)

    @cached_property
    def choices(self) -> np.ndarray:
        """[items, options]: how often each option was chosen."""
        chosen = self.response != BLANK
        cells = self.item[chosen] * self.options + self.response[chosen]
        counts = np.bincount(cells, minlength=len(self.truths) * self.options)
        return counts.reshape(-1, self.options)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Counts: a row for each truth and a column for each response."""
        counts = np.zeros((self.options, self.options), int)
        np.add.at(counts, self.truths, self.choices)
        return counts


def answers_in(trials: pd.DataFrame, truths: pd.Series, options: Sequence[str]) -> Answers:
    """From rows of one task. `truths` has the true option of each item, indexed by the item."""
    names = in_order(trials["observer"].unique())
    return Answers(
        len(options),
        places(truths, options),
        len(names),
        places(trials["observer"], names),
        places(trials["item"], truths.index),
        places(trials["response"], options),
    )


def places(column: pd.Series, names: Sequence[str] | pd.Index) -> np.ndarray:
    """The index of each value among `names`, or -1."""
    codes, values = pd.factorize(column)
    return np.append(pd.Index(names).get_indexer(values), -1)[codes]


def in_order(names: Iterable[str]) -> list[str]:
    """Numbers by value and then words by the alphabet, whatever their case.

    Numbering things in this order makes the resamples independent of the order of the rows.
    """

    def key(name: str) -> tuple[float, str, str]:
        number = name.removeprefix("-").replace(".", "", 1).isdecimal()
        return float(name) if number else np.inf, name.casefold(), name

    return sorted(names, key=key)
