"""The search for the solids that could have made a sound."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import minimum_filter1d

from ...stimuli.bank import Body, solid
from ...stimuli.prior import MODULI, Prior
from ...stimuli.solid import POISSON_RATIO
from .resonances import Resonances, resonances
from .ringdown import PULL, USUAL, Fit, Stretches, fit_ringdown
from .shortlist import STEP, Spectrum


@dataclass(frozen=True)
class _Round:
    on_grid: int  # candidates kept, whose modulus is one of Table 2's ten
    off_grid: int
    within: float  # of the best so far: in misfit at first, and then in nats
    stretches: int
    longest: int  # samples of each stretch
    steps: int


_ROUNDS = (
    _Round(60, 12, 0.5, 3, 384, 3),
    _Round(6, 4, np.inf, 8, 1024, 4),
    _Round(2, 2, 3000, 20, 4096, 4),
)
_SAME_SPEED = 0.01


@dataclass(frozen=True, eq=False)
class Candidate:
    body: Body
    on_grid: bool
    fit: Fit

    @property
    def resonances(self) -> Resonances:
        return resonances(solid(*self.body))

    def repeats(self, other: "Candidate") -> bool:
        alike = (self.body, self.on_grid) == (other.body, other.on_grid)
        return alike and abs(self.fit.mean[0] - other.fit.mean[0]) < _SAME_SPEED


def shortlist(spectrum: Spectrum, prior: Prior) -> list[Candidate]:
    """Starting points, the likeliest first."""
    known = [*MODULI, *(material.specific_modulus for material in prior.materials.values())]
    sliding = np.exp(np.arange(np.log(0.8 * min(known)), np.log(1.2 * max(known)), 2 * STEP))
    found = []
    for body in sorted(prior.bodies(), key=str):
        joined = resonances(solid(*body))
        in_table = not prior.only_materials and body.poisson_ratio == POISSON_RATIO
        for on_grid in (True, False) if in_table else (False,):
            speeds = np.sqrt(MODULI if on_grid else sliding) / prior.size
            misfits, alphas = spectrum.misfits(joined, joined.frequencies[0] * speeds)
            for i in np.flatnonzero(on_grid | (misfits == minimum_filter1d(misfits, 9))):
                start = np.array([np.log(speeds[i]), min(alphas[i], 2e-5), USUAL[2]])
                found.append(Candidate(body, on_grid, Fit(start, np.diag(PULL), -misfits[i], 1)))
    return sorted(found, key=_cost)


def refine(
    candidates: list[Candidate], clip: np.ndarray, bounds: np.ndarray, noise: float
) -> list[Candidate]:
    """Ever fewer candidates, fitted to ever more of the stretches within `bounds`."""
    for plan in _ROUNDS if len(bounds) else ():
        stretches = Stretches.of(clip, bounds[: plan.stretches], plan.longest, noise)
        hopeful = [c for c in candidates if _cost(c) - _cost(candidates[0]) <= plan.within]
        kept = [c for c in hopeful if c.on_grid][: plan.on_grid]
        kept += [c for c in hopeful if not c.on_grid][: plan.on_grid + plan.off_grid - len(kept)]
        fitted = [
            replace(c, fit=fit_ringdown(c.resonances, c.fit.mean, stretches, plan.steps, c.on_grid))
            for c in kept
        ]
        candidates = []
        for candidate in sorted(fitted, key=_cost):
            if np.isfinite(_cost(candidate)) and not any(map(candidate.repeats, candidates)):
                candidates.append(candidate)
    return candidates if len(bounds) else []


def _cost(candidate: Candidate) -> float:
    return -candidate.fit.log_likelihood
