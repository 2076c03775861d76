"""The bootstrap over participants and items.

Resampling both at once counts the noise of single answers three times (Owen 2007), which makes
intervals too wide. So each statistic is also found with only one of the two resampled, and the
three variances give each source of error once.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

RESAMPLES = 2000
_LEAST_IN_CLASS = 5  # items
_AT_ONCE = 1_000_000  # numbers in an array of a batch of resamples

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Weights:
    """How often each participant and item is drawn: first all once, then in each resample."""

    people: tuple[np.ndarray, np.ndarray]  # [1, people] and [resamples, people]
    items: tuple[np.ndarray, np.ndarray]

    def fixing_observer(self) -> "Weights":
        """For a model, which is one observer in every resample."""
        return Weights((np.ones((1, 1)), np.ones((1, 1))), self.items)

    def of_items(self, chosen: np.ndarray) -> "Weights":
        return Weights(self.people, (self.items[0][:, chosen], self.items[1][:, chosen]))


def crossed(combine: Callable[..., np.ndarray], people: Iterable, items: Iterable) -> np.ndarray:
    """[2, 2, resamples, ...]: by whether participants, and whether items, are resampled."""
    items = list(items)
    values = np.broadcast_arrays(*(combine(p, i) for p in people for i in items))
    return np.reshape(values, (2, 2, *values[0].shape))


@dataclass(frozen=True)
class Spread:
    """The parts of an estimate's variance."""

    people: float
    items: float
    answers: float
    freedom: float  # Satterthwaite's degrees

    @property
    def variance(self) -> float:
        return self.people + self.items + self.answers


@dataclass(frozen=True, eq=False)
class Draws:
    """A statistic in every resample, laid out as by `crossed`. It is NaN where undefined."""

    values: np.ndarray
    people: int  # degrees of freedom
    items: float
    classes: float  # how many degrees the strata have cost
    unseen: float = 0.0  # variance that the resamples do not show

    @property
    def estimate(self) -> float:
        return float(self.values[0, 0, 0])

    @cached_property
    def defined(self) -> np.ndarray:
        return np.isfinite(self.values).all(axis=(0, 1))

    def of_items(self, chosen: np.ndarray) -> "Draws":
        """With the degrees of freedom of a statistic that uses only the `chosen` items."""
        share = chosen.mean()
        return replace(self, items=max(self.items * share, 1), classes=self.classes * share)

    @cached_property
    def spread(self) -> Spread:
        if self.defined.sum() < 2:
            return Spread(0, 0, 0, np.inf)
        (_, by_items), (by_people, by_both) = self.values[:, :, self.defined]
        # A bootstrap's variance is that of the sample, which is a little below the population's.
        few_people, few_items = 1 + 1 / self.people, 1 + self.classes / self.items
        answers = (by_both - by_people - by_items).var() * few_people * few_items
        people = max(by_people.var() * few_people - answers, 0)
        answers = min(answers, by_items.var() * few_items)
        items = by_items.var() * few_items - answers
        items += self.unseen
        doubt = (people + answers) ** 2 / self.people if people else 0
        doubt += (items + answers) ** 2 / self.items
        freedom = (people + items + answers) ** 2 / doubt if doubt else np.inf
        return Spread(people, items, answers, max(freedom, min(self.people, self.items)))


def strata(truths: np.ndarray) -> np.ndarray:
    """A study fixes how many items each class has, so they are resampled within the class."""
    enough = np.unique(truths, return_counts=True)[1].min() >= _LEAST_IN_CLASS
    return truths if enough else np.zeros_like(truths)


def resample(people: int, classes: np.ndarray, count: int, rng: np.random.Generator) -> Weights:
    """`classes` has the stratum of each item."""
    items = np.zeros((count, len(classes)))
    for stratum in np.unique(classes):
        items[:, classes == stratum] = _counts(np.sum(classes == stratum), count, rng)
    return Weights(
        (np.ones((1, people)), _counts(people, count, rng)), (np.ones((1, len(classes))), items)
    )


def bootstrap(
    measure: Callable[[Weights], dict[Key, np.ndarray]],
    people: int,
    classes: np.ndarray,
    resamples: int = RESAMPLES,
    seed: int = 0,
    width: int = 0,
) -> dict[Key, Draws]:
    """Each statistic that `measure` gives, all from the same resamples.

    `width` is how many numbers `measure` holds for a resample, if more than the weights.
    """
    rng = np.random.default_rng(seed)
    batch = max(_AT_ONCE // max(width, people, len(classes)), 50)
    counts = np.diff([*range(0, resamples, batch), resamples])
    with np.errstate(invalid="ignore", divide="ignore"):
        batches = [measure(resample(people, classes, count, rng)) for count in counts]
    kinds = len(np.unique(classes))
    sizes = max(people - 1, 1), max(len(classes) - kinds, 1), kinds
    return {
        key: Draws(np.concatenate([batch[key] for batch in batches], axis=2), *sizes)
        for key in batches[0]
    }


def _counts(size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    drawn = rng.integers(max(size, 1), size=(count, size)) + size * np.arange(count)[:, None]
    return np.bincount(drawn.ravel(), minlength=count * size).reshape(count, size).astype(float)
