"""The modal listener: Bayesian inference from resonances, with no labels and no training.

A solid's resonances do not depend on how it bounces. A scan of the long-term spectrum picks
candidates, the ringing between impacts decides among them, and the first impacts then give the
orientation, the height and the restitution.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.ndimage import minimum_filter1d
from scipy.special import logsumexp

from ..stimuli.audio import RATE
from ..stimuli.bank import Body, solid
from ..stimuli.drop import Drop, within_limits
from ..stimuli.materials import Material, nearest_material
from ..stimuli.prior import MODULI, PAPER, Prior
from ..stimuli.solid import POISSON_RATIO
from .doubt import not_impacts, poor_fit
from .families import RESTITUTIONS, Family, families
from .features import whole_clip
from .first_bounces import releases, restitution_likelihood
from .inference import LEVEL, Inference, modulus_name, shares
from .onsets import loudest_first, noise_level, ringing_stretches
from .resonances import Resonances, resonances
from .ringdown import PULL, USUAL, Fit, Stretches, fit_ringdown, point_of, poles_at
from .shortlist import STEP, Spectrum

# Candidates on the grid of moduli and off it; stretches and their greatest length; steps.
_ROUNDS = ((36, 16, 3, 384, 3), (6, 4, 8, 1024, 4), (2, 2, 20, 4096, 4))
_HOPELESS = 3000  # nats behind the best, after the second round
_TEMPERATURE = 4.0  # a solid lands on the same few points, so its impacts are not independent
_INFLATION = 1.15  # of a fit's standard deviations
_DRAWS = 2000
_SHORTEST_FALL = 0.1  # s


@dataclass(frozen=True, eq=False)
class _Candidate:
    body: Body
    on_grid: bool
    fit: Fit

    @property
    def resonances(self) -> Resonances:
        return resonances(solid(*self.body))


@dataclass(frozen=True)
class Modal:
    prior: Prior = field(default=PAPER, repr=False)

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        clip = whole_clip(samples)
        clip /= np.abs(clip).max()
        noise = noise_level(clip[: len(samples)])
        bounds = ringing_stretches(clip, noise)
        spectrum = Spectrum(clip, bounds, noise)
        candidates = self._refined(self._shortlist(spectrum), clip, bounds, noise)
        if not candidates:
            return self._no_idea(clip, rng)

        # Draws of the constants [candidates, draws, 3], and their weights for each family.
        constants, weights = map(
            np.array, zip(*(self._draws(c, rng) for c in candidates), strict=True)
        )
        likelihoods = np.array([c.fit.log_likelihood for c in candidates]) / _TEMPERATURE
        weights *= np.exp(likelihoods - logsumexp(likelihoods))[:, None, None]
        masses = weights.sum(axis=(1, 2))
        shapes = shares([c.body.shape for c in candidates], masses)
        chosen = np.argmax(masses * [c.body.shape == next(iter(shapes)) for c in candidates])
        best, own = candidates[chosen], weights[chosen].sum(axis=1)
        drop = replace(
            self.prior.sample(rng, best.body.shape),
            poisson_ratio=best.body.poisson_ratio,
            **_means(constants[chosen], own),
        )
        if best.on_grid:
            drop = replace(
                drop, specific_modulus=min(MODULI, key=lambda m: abs(m - drop.specific_modulus))
            )

        if not len(poles_at(best.resonances, point_of(drop))[0]):
            return self._no_idea(clip, rng)
        released = releases(drop, clip, bounds[0], noise, self.prior.heights, rng)
        bouncing = np.array([family.restitutions for family in self._families])
        bouncing *= restitution_likelihood(drop, released, clip, bounds[:, 0], rng)
        weights *= bouncing.sum(axis=1)
        flat = weights.reshape(-1, len(bouncing))
        picks, kinds = np.divmod(
            rng.choice(flat.size, _DRAWS, p=flat.ravel() / flat.sum()), flat.shape[1]
        )
        cumulative = bouncing.cumsum(axis=1) / bouncing.sum(axis=1, keepdims=True)
        restitutions = RESTITUTIONS[(cumulative[kinds] < rng.random((_DRAWS, 1))).sum(axis=1)]
        drawn = constants.reshape(-1, 3)[picks]
        heights = rng.choice(released.heights, _DRAWS, p=released.weights)
        draws = dict(zip(("specific_modulus", "alpha", "beta"), drawn.T, strict=True))
        draws |= {"height": heights, "restitution": restitutions}

        means = _means(drawn, np.ones(_DRAWS)) | {"specific_modulus": drop.specific_modulus}
        estimate = replace(
            drop,
            rotation=tuple(released.rotations[released.weights.argmax()].tolist()),
            **within_limits(means | {"height": heights.mean(), "restitution": restitutions.mean()}),
        )
        materials = [
            nearest_material(Material(*row), self.prior.materials)
            for row in np.c_[drawn, restitutions][:200].tolist()
        ]
        moduli = np.array(MODULI)[np.abs(drawn[:, :1] - MODULI).argmin(axis=1)]
        tails = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        return Inference(
            (estimate,),
            probabilities={
                "shape": shapes,
                "specific_modulus": shares(list(map(modulus_name, moduli)), np.ones(_DRAWS)),
                "material": shares(materials, np.ones(len(materials))),
            },
            intervals={name: tuple(np.quantile(v, tails).tolist()) for name, v in draws.items()},
            poor_fit=poor_fit(clip, estimate),
            unknown=("height",) if bounds[0, 0] < _SHORTEST_FALL * RATE else (),
        )

    def _no_idea(self, clip: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        reason = not_impacts(clip) or "nothing rings as these solids do"
        return Inference((self.prior.sample(rng),), poor_fit=reason)

    @cached_property
    def _families(self) -> list[Family]:
        return families(self.prior)

    def _shortlist(self, spectrum: Spectrum) -> list[_Candidate]:
        """Starting points, the likeliest first."""
        known = [
            *MODULI,
            *(material.specific_modulus for material in self.prior.materials.values()),
        ]
        sliding = np.exp(np.arange(np.log(0.8 * min(known)), np.log(1.2 * max(known)), 2 * STEP))
        found = []
        for body in sorted(self.prior.bodies(), key=str):
            joined = resonances(solid(*body))
            gridded = not self.prior.only_materials and body.poisson_ratio == POISSON_RATIO
            for on_grid in (True, False)[not gridded :]:
                speeds = np.sqrt(MODULI if on_grid else sliding) / self.prior.size
                misfits, alphas = spectrum.misfits(joined, joined.frequencies[0] * speeds)
                least = on_grid | (misfits == minimum_filter1d(misfits, 9))
                for i in np.flatnonzero(least):
                    start = np.array([np.log(speeds[i]), min(alphas[i], 1e-5), USUAL[2]])
                    found.append(
                        _Candidate(body, on_grid, Fit(start, np.diag(PULL), -misfits[i], 1))
                    )
        return sorted(found, key=lambda candidate: -candidate.fit.log_likelihood)

    def _refined(
        self, candidates: list[_Candidate], clip: np.ndarray, bounds: np.ndarray, noise: float
    ) -> list[_Candidate]:
        """Ever fewer candidates, fitted to ever more of the sound."""
        usable = loudest_first(clip, bounds)
        if not len(usable):
            return []
        for gridded, free, count, longest, steps in _ROUNDS:
            stretches = Stretches.of(clip, usable[:count], longest, noise)
            kept = [c for c in candidates if c.on_grid][:gridded]
            kept += [c for c in candidates if not c.on_grid][: free + gridded - len(kept)]
            fitted = [
                replace(c, fit=fit_ringdown(c.resonances, c.fit.mean, stretches, steps, c.on_grid))
                for c in kept
            ]
            fitted.sort(key=lambda candidate: -candidate.fit.log_likelihood)
            candidates = []
            for c in fitted:
                behind = fitted[0].fit.log_likelihood - c.fit.log_likelihood
                hopeless = count > _ROUNDS[0][2] and behind > _HOPELESS
                if (
                    np.isfinite(behind)
                    and not hopeless
                    and not any(_same(c, k) for k in candidates)
                ):
                    candidates.append(c)
        return candidates

    def _draws(
        self, candidate: _Candidate, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Constants [draws, 3] from a fit, weighed [draws, families] by the prior."""
        fit, free = candidate.fit, slice(candidate.on_grid, 3)
        # The pull keeps the precision positive, but rounding need not.
        units = np.sqrt(np.abs(fit.precision.diagonal()[free]))
        values, axes = np.linalg.eigh(fit.precision[free, free] / np.outer(units, units))
        root = _INFLATION * axes / np.sqrt(values.clip(1e-9)) / units[:, None]
        points = np.tile(fit.mean, (_DRAWS, 1))
        points[:, free] += rng.standard_normal((_DRAWS, len(root))) @ root.T
        constants = np.c_[(np.exp(points[:, 0]) * self.prior.size) ** 2, points[:, 1:]]
        volume = abs(np.linalg.det(root)) * (2 * np.pi) ** (len(root) / 2) / _DRAWS
        volume *= np.exp(np.minimum((points - USUAL)[:, 1:] ** 2 @ PULL[1:] / 2, 5))
        volume *= 1 if candidate.on_grid else 2 * constants[:, 0]
        volume *= np.where((points[:, 1:] >= 0).all(axis=1), 1, 1e-3)
        densities = [family.density(constants, candidate.on_grid) for family in self._families]
        return constants.clip(0), (densities * volume).T


def _same(first: _Candidate, second: _Candidate) -> bool:
    alike = (first.body, first.on_grid) == (second.body, second.on_grid)
    return alike and abs(first.fit.mean[0] - second.fit.mean[0]) < 0.01


def _means(constants: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """Geometric means, which have the least squared error on the scales of Table 2."""
    logs = np.average(np.log(constants.clip([1, 1e-10, 0.01])), axis=0, weights=weights)
    return within_limits(
        dict(zip(("specific_modulus", "alpha", "beta"), np.exp(logs).tolist(), strict=True))
    )
