"""The modal listener's prior on a solid's constants: a mixture of boxes, and anything else."""

from dataclasses import dataclass

import numpy as np

from ...stimuli.prior import MODULI, TABLE_2, Prior, Range

RESTITUTIONS = np.linspace(0.3, 0.99, 139)

_NEAR_MATERIALS = 0.25  # prior probability, beside Table 2
_ELSE = 0.03


@dataclass(frozen=True)
class Family:
    weight: float
    moduli: Range | None  # None for the ten of Table 2
    alpha: Range
    beta: Range
    restitution: Range

    def density(self, constants: np.ndarray, on_grid: bool) -> np.ndarray:
        """At `constants` [n, 3]: modulus, alpha, beta. On the grid, the modulus has a mass."""
        if on_grid != (self.moduli is None):
            return np.zeros(len(constants))
        moduli = 1 / len(MODULI) if self.moduli is None else _density(self.moduli, constants[:, 0])
        dampings = _density(self.alpha, constants[:, 1]) * _density(self.beta, constants[:, 2])
        return self.weight * moduli * dampings

    @property
    def restitutions(self) -> np.ndarray:
        """Probabilities at `RESTITUTIONS`."""
        inside = np.abs(
            RESTITUTIONS.clip(self.restitution.low, self.restitution.high) - RESTITUTIONS
        )
        weights = (inside <= inside.min() + 0.002) + 1e-9
        return weights / weights.sum()


class _Anything(Family):
    """Log-uniform without bounds, so that no sound is impossible."""

    def density(self, constants: np.ndarray, on_grid: bool) -> np.ndarray:
        moduli = 0.1 / len(MODULI) if on_grid else 1 / (4 * constants[:, 0])
        dampings = 1 / (9 * (np.abs(constants[:, 1]) + 1e-9) * 7 * (np.abs(constants[:, 2]) + 1))
        return self.weight * moduli * dampings


def families(prior: Prior) -> list[Family]:
    """Table 2, the neighbourhood of each of the prior's materials, and last anything else."""
    table = 0 if prior.only_materials else 1 - _NEAR_MATERIALS - _ELSE
    found = [Family(table, None, TABLE_2["alpha"], TABLE_2["beta"], TABLE_2["restitution"])]
    for name in prior.materials:
        least, most = prior.neighbourhood(name)
        ranges = [
            # No damping at all has no width to share the probability over.
            Range(getattr(least, constant) - slack, getattr(most, constant) + slack)
            for constant, slack in zip(
                ("specific_modulus", "alpha", "beta", "restitution"),
                (0, 1e-10, 0.02, 0),
                strict=True,
            )
        ]
        found.append(Family((1 - table - _ELSE) / len(prior.materials), *ranges))
    wide = Range(RESTITUTIONS[0], RESTITUTIONS[-1])
    return [*found, _Anything(_ELSE, None, wide, wide, wide)]


def _density(span: Range, values: np.ndarray) -> np.ndarray:
    inside = (span.low <= values) & (values <= span.high)
    if span.log:
        return inside / (values.clip(span.low) * np.log(span.high / span.low))
    return inside / (span.high - span.low)
