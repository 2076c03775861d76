"""The modal listener: Bayesian inference from resonances, with no labels and no training.

A solid's resonances do not depend on how it bounces. A scan of the long-term spectrum picks
candidates, the ringing between impacts decides among them, and the first impacts then give the
orientation, the height and the restitution.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from ..stimuli.audio import RATE
from ..stimuli.drop import Drop, within_limits
from ..stimuli.materials import Material, nearest_material
from ..stimuli.prior import PAPER, Prior
from .doubt import checked
from .features import whole_clip
from .inference import LEVEL, Inference, modulus_name, shares
from .networks.outputs import nearest_modulus
from .onsets import loudest_first, noise_level, ringing_stretches
from .ringing.candidates import Candidate, refine, shortlist
from .ringing.families import RESTITUTIONS, Family, families
from .ringing.first_bounces import releases, restitution_likelihood
from .ringing.ringdown import PULL, USUAL, point_of, poles_at
from .ringing.shortlist import Spectrum

# A solid lands on the same few points, so its impacts are not the independent evidence that the
# likelihood takes them for. These were chosen to calibrate the result.
_TEMPERATURE = 4.0  # between candidates
_INFLATION = 1.15  # of a fit's standard deviations
_DISTORTION = 2.5  # relative error of the damping, for each unit of unexplained amplitude
_CLEAN = 1e-5  # unexplained share of the energy
_DRAWS = 2000
_SHORTEST_FALL = 0.1  # s; with less silence at its start, a file has been trimmed
_CONSTANTS = ("specific_modulus", "alpha", "beta")


@dataclass(frozen=True)
class Modal:
    prior: Prior = field(default=PAPER, repr=False)

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        clip = whole_clip(samples)
        if not clip.any():
            return self._no_idea(clip, rng)
        clip /= np.abs(clip).max()
        noise = noise_level(clip[: len(samples)])
        bounds = ringing_stretches(clip, noise)
        starts = shortlist(Spectrum(clip, bounds, noise), self.prior)
        candidates = refine(starts, clip, loudest_first(clip, bounds), noise)
        if not candidates:
            return self._no_idea(clip, rng)

        # Draws of the constants [candidates, draws, 3], and weights [candidates, draws, families].
        drawn = [self._draws(candidate, rng) for candidate in candidates]
        constants, weights = map(np.array, zip(*drawn, strict=True))
        likelihoods = softmax([c.fit.log_likelihood / _TEMPERATURE for c in candidates])
        weights *= likelihoods[:, None, None]
        masses = weights.sum(axis=(1, 2))
        shapes = shares([c.body.shape for c in candidates], masses)
        chosen = np.argmax(masses * [c.body.shape == next(iter(shapes)) for c in candidates])
        best = candidates[chosen]
        drop = self._typical(best, constants[chosen], weights[chosen].sum(axis=1), rng)
        if not len(poles_at(best.resonances, point_of(drop))[0]):
            return self._no_idea(clip, rng)

        released = releases(drop, clip, bounds[0], noise, self.prior.heights, rng)
        bouncing = np.array([family.restitutions for family in self._families])
        bouncing *= restitution_likelihood(drop, released, clip, bounds[:, 0], rng)
        draws = _joint_draws(constants, weights, bouncing, rng)
        draws["height"] = rng.choice(released.heights, _DRAWS, p=released.weights)
        estimate = replace(
            drop,
            rotation=tuple(released.rotations[released.weights.argmax()].tolist()),
            **within_limits(
                {name: float(draws[name].mean()) for name in ("height", "restitution")}
            ),
        )
        trimmed = bounds[0, 0] < _SHORTEST_FALL * RATE and self.prior.setting == "ideal"
        result = Inference(
            (estimate,),
            probabilities={"shape": shapes} | self._classes(draws),
            intervals={
                n: _interval(v) for n, v in draws.items() if not (trimmed and n == "height")
            },
            unknown=("height",) if trimmed else (),
        )
        return checked(result, clip)

    @cached_property
    def _families(self) -> list[Family]:
        return families(self.prior)

    def _no_idea(self, clip: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        reason = "nothing in it rings as these solids do"
        return checked(Inference((self.prior.sample(rng),), poor_fit=reason), clip)

    def _draws(
        self, candidate: Candidate, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Constants [draws, 3] from a fit, weighed [draws, families] by the prior."""
        fit, free = candidate.fit, slice(candidate.on_grid, 3)
        # The pull keeps the precision positive, but rounding need not.
        units = np.sqrt(np.abs(fit.precision.diagonal()[free]))
        values, axes = np.linalg.eigh(fit.precision[free, free] / np.outer(units, units))
        root = _INFLATION * axes / np.sqrt(values.clip(1e-9)) / units[:, None]
        points = np.tile(fit.mean, (_DRAWS, 1))
        points[:, free] += rng.standard_normal((_DRAWS, len(root))) @ root.T
        if fit.unexplained > _CLEAN:
            # What a codec or a room adds follows the sound, and does not average out as noise does.
            log_speed, alpha, beta = fit.mean
            lowest = candidate.resonances.frequencies[0] * np.exp(log_speed)
            spread = (
                _DISTORTION * fit.unexplained**0.5 * np.array([alpha, alpha * lowest**2 + beta])
            )
            points[:, 1:] += spread * rng.standard_normal((_DRAWS, 2))
        constants = np.c_[(np.exp(points[:, 0]) * self.prior.size) ** 2, points[:, 1:]]
        if candidate.on_grid:
            constants[:, 0] = nearest_modulus(constants[0, 0])
        # The volume that each draw stands for, with the pull taken out again.
        volume = abs(np.linalg.det(root)) * (2 * np.pi) ** (len(root) / 2) / _DRAWS
        volume *= np.exp(np.minimum((points - USUAL)[:, 1:] ** 2 @ PULL[1:] / 2, 5))
        volume *= 1 if candidate.on_grid else 2 * constants[:, 0]
        volume *= np.where((points[:, 1:] >= 0).all(axis=1), 1, 1e-3)
        densities = [family.density(constants, candidate.on_grid) for family in self._families]
        return constants.clip(0), (densities * volume).T

    def _typical(
        self, best: Candidate, constants: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> Drop:
        """With geometric means, which have the least squared error on the scales of Table 2."""
        logs = np.average(np.log(constants.clip([1, 1e-10, 0.01])), axis=0, weights=weights)
        means: dict[str, Any] = dict(zip(_CONSTANTS, np.exp(logs).tolist(), strict=True))
        if best.on_grid:
            means["specific_modulus"] = float(constants[0, 0])
        drop = self.prior.sample(rng, best.body.shape)
        return replace(drop, poisson_ratio=best.body.poisson_ratio, **within_limits(means))

    def _classes(self, draws: dict[str, np.ndarray]) -> dict[str, dict[str, float]]:
        rows = np.array([draws[name][:400] for name in (*_CONSTANTS, "restitution")]).T.tolist()
        classes = {
            "specific_modulus": [modulus_name(nearest_modulus(row[0])) for row in rows],
            "material": [nearest_material(Material(*row), self.prior.materials) for row in rows],
        }
        return {name: shares(values, np.ones(len(rows))) for name, values in classes.items()}


def _interval(draws: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(draws, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
    return low, high


def _joint_draws(
    constants: np.ndarray, weights: np.ndarray, bouncing: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Unweighted draws, given each family's prior times likelihood at `RESTITUTIONS`."""
    joint = (weights * bouncing.sum(axis=1)).ravel()
    picks, kinds = np.divmod(rng.choice(len(joint), _DRAWS, p=joint / joint.sum()), len(bouncing))
    cumulative = bouncing.cumsum(axis=1) / bouncing.sum(axis=1, keepdims=True)
    restitutions = RESTITUTIONS[(cumulative[kinds, :-1] < rng.random((_DRAWS, 1))).sum(axis=1)]
    draws = dict(zip(_CONSTANTS, constants.reshape(-1, 3)[picks].T, strict=True))
    return draws | {"restitution": restitutions}
