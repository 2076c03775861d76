"""Statistics of one task's trial table. Each gives None where it is undefined."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

RESAMPLES = 2000
_Z = 1.959964  # of a two-sided 95% interval


def correctness(trials: pd.DataFrame) -> pd.DataFrame:
    """Observers by items: 1 for right, 0 for wrong or no answer, NaN for a clip not given."""
    scored = trials.assign(right=(trials["response"] == trials["truth"]).astype(float))
    return scored.set_index(["observer", "item"])["right"].unstack()


def accuracy(right: pd.DataFrame) -> float | None:
    """The share of all answers that are right."""
    return float(np.nanmean(right.to_numpy())) if right.size else None


def accuracy_interval(right: pd.DataFrame, rng: np.random.Generator) -> list[float] | None:
    """A 95% interval: Wilson's for one observer, else a bootstrap over observers and items."""
    given = right.notna().to_numpy(float)
    scores, count = right.fillna(0).to_numpy(float), given.sum()
    if not count:
        return None
    if len(right) == 1:
        return _wilson(scores.sum(), count)
    observers, items = (rng.multinomial(n, np.full(n, 1 / n), RESAMPLES) for n in right.shape)
    hits, answers = (((observers @ table) * items).sum(axis=1) for table in (scores, given))
    low, high = np.quantile(hits[answers > 0] / answers[answers > 0], [0.025, 0.975])
    # With few answers, or none wrong, a bootstrap shrinks to a point. No interval can be
    # narrower than it would be if all the answers were independent.
    least, most = _wilson(scores.sum(), count)
    return [min(float(low), least), max(float(high), most)]


def confusion(trials: pd.DataFrame, options: Sequence[str]) -> list[list[int]]:
    """Counts of answers: a row for each truth and a column for each response."""
    counts = trials.groupby(["truth", "response"]).size()
    return [[int(counts.get((truth, response), 0)) for response in options] for truth in options]


def error_consistency(first: pd.DataFrame, second: pd.DataFrame | None = None) -> float | None:
    """Cohen's kappa on right and wrong (Geirhos et al. 2020), averaged over pairs.

    The pairs are those within `first`, or else those of one observer from each table. A pair is
    scored on the items that both were given, and left out if it shares fewer than two or if both
    are always right or always wrong.
    """
    a, b = first.align(first if second is None else second, join="inner", axis=1)
    given_a, given_b = a.notna().to_numpy(float), b.notna().to_numpy(float)
    right_a, right_b = a.fillna(0).to_numpy(float), b.fillna(0).to_numpy(float)
    shared, both = given_a @ given_b.T, right_a @ right_b.T
    hits_a, hits_b = right_a @ given_b.T, given_a @ right_b.T
    # (observed - expected) / (1 - expected), in counts, so that a zero is exactly zero.
    above_chance = 2 * (shared * both - hits_a * hits_b)
    room = hits_a * (shared - hits_b) + hits_b * (shared - hits_a)
    defined = (room > 0) & (shared > 1)
    if second is None:
        np.fill_diagonal(defined, False)
    return float((above_chance[defined] / room[defined]).mean()) if defined.any() else None


def _wilson(hits: float, count: float) -> list[float]:
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z * np.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return [max(float(centre - half), 0.0), min(float(centre + half), 1.0)]
