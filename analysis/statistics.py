"""Statistics of answers, each for many resamples at once. They are NaN where undefined."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import scipy.sparse
from scipy.special import ndtr

from .answers import BLANK, Answers
from .bootstrap import Weights, crossed

SPLITS = 10  # of the participants into halves
_MOST_PAIRS = 4000  # that a resample scores
_TINY = 1e-9


def mean_score(scores: np.ndarray, given: np.ndarray, weights: Weights) -> np.ndarray:
    """The mean over answers, from [observers, items] sums of their scores and counts."""
    return crossed(
        lambda sums, items: np.vecdot(sums[0], items) / np.vecdot(sums[1], items),
        [(people @ scores, people @ given) for people in weights.people],
        weights.items,
    )


def forced_choice_d_prime(accuracy: float, options: int) -> float:
    """The d′ at which an unbiased observer picks the right one of so many options that often."""
    return float(np.interp(accuracy, *_accuracy_at_d_prime(options)))


@cache
def _accuracy_at_d_prime(options: int) -> tuple[np.ndarray, np.ndarray]:
    d_primes = np.linspace(-5, 9, 1401)
    noise, share = np.polynomial.hermite_e.hermegauss(80)
    return ndtr(d_primes[:, None] + noise) ** (options - 1) @ share / share.sum(), d_primes


class Consistency:
    """Cohen's kappa on right and wrong (Geirhos et al. 2020), averaged over pairs.

    The pairs are those within `people`, or else of `model` and a person. A pair is scored on the
    items that both were given, and left out if it shares fewer than two or if both are always
    right or always wrong. A resampled person is never paired with their own copy.
    """

    def __init__(self, people: Answers, model: Answers | None = None) -> None:
        self._among = model is None
        first = _scored(people)
        second = first if model is None else _scored(model)
        most = int(np.clip(2_000_000 // len(people.truths), _MOST_PAIRS // 8, _MOST_PAIRS))
        self.estimate, self.pairs, self._a, self._b = self._every_pair(first, second, most)
        self._products = [(x[self._a] * y[self._b]).T for x in first for y in second]
        self.width = len(self._a)

    def __call__(self, weights: Weights) -> np.ndarray:
        kappas = [_kappa(*(items @ part for part in self._products)) for items in weights.items]
        pairs = [
            people[:, self._a] * people[:, self._b] if self._among else people[:, self._a]
            for people in weights.people
        ]
        draws = crossed(
            lambda w, kappa: np.vecdot(w, kappa[0]) / np.vecdot(w, kappa[1]), pairs, kappas
        )
        # Where only some pairs are resampled, they give the spread and all give the centre.
        return draws - draws[0, 0] + self.estimate

    def _every_pair(
        self, first: np.ndarray, second: np.ndarray, most: int
    ) -> tuple[float, int, np.ndarray, np.ndarray]:
        """The exact mean, the number of pairs that it is over, and up to `most` of them."""
        rng, total, count = np.random.default_rng(0), 0.0, 0
        pairs, stands_for = [np.zeros((2, 0), int)], [np.zeros(0)]
        step = max(100_000 // max(second.shape[1], 1), 64)
        for start in range(0, first.shape[1], step):
            rows = slice(start, start + step)
            others = second[:, : start + step] if self._among else second
            kappas, defined = _kappa(*(x @ y.T for x in first[:, rows] for y in others))
            found = np.flatnonzero(np.tril(defined, start - 1) if self._among else defined)
            total, count = total + kappas.ravel()[found].sum(), count + len(found)
            kept = rng.choice(found, min(most, len(found)), replace=False)
            pairs.append(np.add(np.divmod(kept, kappas.shape[1]), [[start], [0]]))
            stands_for.append(np.full(len(kept), len(found) / max(len(kept), 1)))
        a, b = np.concatenate(pairs, axis=1)
        if len(a) > most:
            kept = rng.choice(len(a), most, replace=False, p=np.concatenate(stands_for) / count)
            a, b = a[kept], b[kept]
        return total / count if count else np.nan, count, a, b


def _scored(answers: Answers) -> np.ndarray:
    """[2, observers, items]: whether the item was given, and the share of times it was right."""
    return np.array([answers.given > 0, answers.right / np.maximum(answers.given, 1)])


def _kappa(
    shared: np.ndarray, hits_b: np.ndarray, hits_a: np.ndarray, both: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kappa, with 0 where it is undefined, and 1 where it is defined."""
    # (observed - expected) / (1 - expected), in counts, so that a zero is exactly zero.
    chance = hits_a * hits_b
    room = shared * (hits_a + hits_b) / 2 - chance
    defined = ((room > _TINY) & (shared > 1)).astype(float)
    return (shared * both - chance) * defined / np.maximum(room, _TINY), defined


def item_accuracy(answers: Answers, weights: Weights) -> list[np.ndarray]:
    """[resamples, items] for each of `weights.people`, with NaN where nobody answered."""
    return [(people @ answers.right) / (people @ answers.given) for people in weights.people]


def item_correlation(
    first: list[np.ndarray], second: list[np.ndarray], weights: Weights
) -> np.ndarray:
    """Pearson's, between two results of `item_accuracy`."""

    def moments(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
        both = ~np.isnan(x + y)
        x, y = np.where(both, x, 0), np.where(both, y, 0)
        return both.astype(float), x, y, x * x, y * y, x * y

    return crossed(
        lambda parts, items: _pearson(*(np.vecdot(part, items) for part in parts)),
        map(moments, first, second),
        weights.items,
    )


@dataclass(frozen=True, eq=False)
class Confusions:
    """The off-diagonal of a confusion matrix whose rows are shares of their class's answers."""

    answers: Answers
    cells: np.ndarray  # the flat indices that matter; in the other cells everyone has zero

    @cached_property
    def _parts(self) -> tuple[np.ndarray, ...]:
        """A mistake is a wrong response to an item: who made each, its item, and two summations."""
        answers, options = self.answers, self.answers.options
        wrong = ~answers.is_right & (answers.response != BLANK)
        mistakes, which = np.unique(
            answers.item[wrong] * options + answers.response[wrong], return_inverse=True
        )
        made = _ones(which, answers.observer[wrong], (len(mistakes), answers.observers))
        item, response = np.divmod(mistakes, options)
        cell = np.searchsorted(self.cells, answers.truths[item] * options + response)
        items = np.arange(len(answers.truths))
        return (
            made.toarray() if made.nnz > 0.03 * np.prod(made.shape) else made,
            item,
            _ones(cell, np.arange(len(cell)), (len(self.cells), len(cell))),
            _ones(answers.truths, items, (options, len(items))),
        )

    @property
    def width(self) -> int:
        return max(4 * len(self.cells), len(self._parts[1]))

    def __call__(self, weights: Weights) -> np.ndarray:
        """[2, 2, resamples, cells]"""
        made, item, into_cells, into_rows = self._parts

        # Resamples are the last axis here, along which sparse products and look-ups are fast.
        def shares(counts: tuple[np.ndarray, ...], drawn: tuple[np.ndarray, ...]) -> np.ndarray:
            rows = np.maximum(into_rows @ (counts[1] * drawn[1]), _TINY)
            return (
                into_cells @ (counts[0] * drawn[0]) / rows[self.cells // self.answers.options]
            ).T

        counts = [(made @ people.T, self.answers.given.T @ people.T) for people in weights.people]
        drawn = [(items[item], items) for items in (w.T.copy() for w in weights.items)]
        return crossed(shares, counts, drawn)

    def correlation(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Pearson's, between two sets of shares, over the rows of the classes that occur."""
        count = len(np.unique(self.answers.truths)) * (self.answers.options - 1)
        return _pearson(
            count, x.sum(-1), y.sum(-1), np.vecdot(x, x), np.vecdot(y, y), np.vecdot(x, y)
        )


def _ones(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    return scipy.sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


def confused_cells(groups: list[Answers]) -> np.ndarray:
    """The flat indices of the off-diagonal cells that are not zero for everyone."""
    anyone = np.sum([answers.confusion for answers in groups], axis=0)
    return np.flatnonzero(anyone - np.diag(np.diag(anyone)))


def halves(weights: Weights) -> list[tuple[Weights, Weights]]:
    """Random splits of the participants. A person's copies stay in one half."""
    rng, count = np.random.default_rng(0), weights.people[0].shape[1]

    def part(chosen: np.ndarray) -> Weights:
        return Weights((weights.people[0] * chosen, weights.people[1] * chosen), weights.items)

    firsts = [rng.permutation(count) < count // 2 for _ in range(SPLITS)]
    return [(part(first), part(~first)) for first in firsts]


def mean_of_defined(values: list[np.ndarray]) -> np.ndarray:
    return np.nansum(values, axis=0) / np.isfinite(values).sum(axis=0)


def noise_ceiling(split_half: float) -> float:
    """The highest correlation with the whole group that any model can expect.

    It is the root of the group's reliability, which Spearman and Brown give from its halves'.
    """
    return (2 * split_half / (1 + split_half)) ** 0.5 if split_half > 0 else 0.0


def _pearson(n: np.ndarray | int, *sums: np.ndarray) -> np.ndarray:
    x, y, xx, yy, xy = sums
    xx, yy = xx - x * x / n, yy - y * y / n
    return np.where(np.minimum(xx, yy) > _TINY**1.5, (xy - x * y / n) / np.sqrt(xx * yy), np.nan)
