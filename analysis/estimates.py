"""Estimates with intervals, from the spread of their resamples.

Each kind of statistic has its interval on a scale where its error is about normal.
`benchmarks/intervals.py` measures how often they hold the truth.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from .bootstrap import Draws

_TAIL = 0.975  # of a two-sided 95% interval
_ONE_SIDED = 0.95
_NEARLY_ONE = 0.999
_MOSTLY = 0.9


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float | None = None
    bounds: Callable[[float], tuple[float, float]] | None = None  # at a one-sided level
    why: str = ""  # there is no value, or no interval
    draws: Draws | None = None

    def mapped(self, rising: Callable[[float], float]) -> "Estimate":
        bounds = self.bounds

        def moved(level: float) -> tuple[float, float]:
            low, high = bounds(level) if bounds else (math.nan, math.nan)
            return rising(low), rising(high)

        value = None if self.value is None else rising(self.value)
        return replace(self, value=value, bounds=moved if bounds else None)

    def negated(self) -> "Estimate":
        bounds, draws = self.bounds, self.draws
        return Estimate(
            None if self.value is None else -self.value,
            (lambda level: (-bounds(level)[1], -bounds(level)[0])) if bounds else None,
            self.why,
            replace(draws, values=-draws.values) if draws else None,
        )

    def without_interval(self, why: str) -> "Estimate":
        """Unless `why` is empty."""
        return replace(self, bounds=None, why=why) if why and self.value is not None else self

    def interval(self, level: float = _TAIL) -> list[float] | None:
        return [round(float(x), 6) for x in self.bounds(level)] if self.bounds else None


def entries(**estimates: Estimate) -> dict[str, Any]:
    """As in `summary.json`: NAME, NAME_interval, and under `undefined` why either is null."""
    found: dict[str, Any] = {}
    for name, estimate in estimates.items():
        # The last digits depend on how many threads did the sums.
        found[name] = None if estimate.value is None else round(float(estimate.value), 12)
        found[f"{name}_interval"] = estimate.interval()
    return found | {"undefined": {name: e.why for name, e in estimates.items() if not e.bounds}}


def joined(*parts: dict[str, Any]) -> dict[str, Any]:
    """Results of `entries`, and other numbers, as one."""
    undefined = {key: why for part in parts for key, why in part.get("undefined", {}).items()}
    return {key: value for part in parts for key, value in part.items()} | {"undefined": undefined}


def wilson(share: float, count: float, level: float = _TAIL) -> tuple[float, float]:
    """The interval of a share of `count` independent answers."""
    pull = ndtri(level) ** 2 / count
    half = math.sqrt(max(pull * share * (1 - share), 0) + pull**2 / 4)
    return max((share + pull / 2 - half) / (1 + pull), 0), min(
        (share + pull / 2 + half) / (1 + pull), 1
    )


def proportion(draws: Draws, scores: np.ndarray, independent: bool) -> Estimate:
    """The mean of `scores`, which are from 0 to 1, one for each answer.

    The interval is Wilson's, for as many independent answers as would give the same variance
    (Korn and Graubard 1998). It is never narrower than if all of them were `independent`.
    """
    if not len(scores):
        return Estimate(why="there are no answers")
    share, spread = float(scores.mean()), draws.spread

    def bounds(level: float) -> tuple[float, float]:
        variance = scores.var() / len(scores)
        if not independent:
            widening = (stdtrit(spread.freedom, level) / ndtri(level)) ** 2
            variance = max(variance, spread.variance * widening)
        count = share * (1 - share) / variance if variance > 1e-15 else len(scores)
        return wilson(share, count, level)

    return Estimate(share, bounds, draws=draws)


def plain(draws: Draws, why: str, freedom: float = math.inf) -> Estimate:
    """With Student's interval, on at most `freedom` degrees. `why` it would be undefined."""
    if not np.isfinite(draws.estimate):
        return Estimate(why=why)
    if draws.defined.mean() < _MOSTLY:
        return Estimate(draws.estimate, why="it is undefined in many resamples")
    spread = draws.spread

    def bounds(level: float) -> tuple[float, float]:
        half = stdtrit(max(min(spread.freedom, freedom), 1), level) * math.sqrt(spread.variance)
        return draws.estimate - half, draws.estimate + half

    return Estimate(draws.estimate, bounds, draws=draws)


def correlation(draws: Draws, why: str, freedom: float = math.inf) -> Estimate:
    """For a correlation, or a model's kappa. The interval is found on Fisher's z."""
    z = np.arctanh(np.clip(draws.values, -_NEARLY_ONE, _NEARLY_ONE))
    found = plain(replace(draws, values=z), why, freedom).mapped(math.tanh)
    if found.value is None:
        return found
    perfect = "the agreement is perfect" if abs(draws.estimate) > _NEARLY_ONE else ""
    return replace(found, value=draws.estimate).without_interval(perfect)


def kappa_freedom(freedom: Any, from_items: Any, errors: float) -> Any:
    """Kappa among people rests on the few items that many get wrong.

    So the share of its variance that comes `from_items` is known only as well as half of a
    person's `errors` tell it. The half was chosen by simulation.
    """
    return np.maximum(1 / (1 / freedom + from_items**2 * 2 / max(errors - 1, 1)), 1)


def group_kappa(draws: Draws, why: str, errors: float, per_item: float) -> Estimate:
    """For kappa among people who make `errors` each, and of whom `per_item` answered an item.

    Like a variance it is skewed, more so near its floor of -1 / (per_item - 1), so the interval
    is found on the logarithm of its height above that. With few items it is also biased low.
    """
    spread = draws.spread
    freedom = kappa_freedom(min(spread.freedom, 1e9), spread.items / (spread.variance or 1), errors)
    found = plain(draws, why, freedom)
    if found.bounds is None or found.value is None:
        return found
    value, symmetric = found.value, found.bounds
    centre = 2 * value - draws.values[0, 1, draws.defined].mean()
    floor = min(-1 / max(per_item - 1, 1), min(value, centre) - math.sqrt(spread.variance))

    def bounds(level: float) -> tuple[float, float]:
        height = max(centre - floor, 1e-9)
        factor = math.exp(min((symmetric(level)[1] - value) / height, 10))
        return min(floor + height / factor, value), min(max(floor + height * factor, value), 1)

    return replace(found, bounds=bounds)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Its interval is recovered from the two intervals and their correlation (Zou 2008)."""
    a, b, bounds_a, bounds_b = first.value, second.value, first.bounds, second.bounds
    if a is None or b is None:
        return Estimate(why=first.why if a is None else second.why)
    if bounds_a is None or bounds_b is None:
        return Estimate(a - b, why=second.why if bounds_a else first.why)
    linked = _correlation(first.draws, second.draws) if first.draws and second.draws else 0

    def bounds(level: float) -> tuple[float, float]:
        (low_a, high_a), (low_b, high_b) = bounds_a(level), bounds_b(level)
        down, up = (
            math.sqrt(max(x * x + y * y - 2 * linked * x * y, 0))
            for x, y in ((a - low_a, high_b - b), (high_a - a, b - low_b))
        )
        return a - b - down, a - b + up

    return Estimate(a - b, bounds)


def equivalence(gap: Estimate, margin: float, agreement: Estimate | None = None) -> dict[str, Any]:
    """Two one-sided tests at 5%: equivalent if the 90% interval lies within ±`margin`.

    A model's `agreement` must also be above zero, or any model would match a low ceiling.
    """
    inner, outer = gap.interval(_ONE_SIDED), gap.interval()
    if inner is None or outer is None:
        return {"verdict": None, "interval_90": None, "least_margin": None}
    least = max(map(abs, inner))
    verdict = "above" if outer[0] > 0 else "below" if outer[1] < 0 else "undecided"
    agrees = agreement is None or (agreement.interval() or [0])[0] > 0
    return {
        "verdict": "equivalent" if least < margin and agrees else verdict,
        "interval_90": inner,
        "least_margin": least,
    }


def _correlation(first: Draws, second: Draws) -> float:
    a, b = first.spread.variance, second.spread.variance
    if min(a, b) < 1e-15:
        return 0
    values = first.values / math.sqrt(a) - second.values / math.sqrt(b)
    gap = replace(first, values=values, unseen=first.unseen / a + second.unseen / b)
    return max(1 - gap.spread.variance / 2, -1)
