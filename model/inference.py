"""What every model returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

from ..stimuli.errors import InputError

Scene = TypeVar("Scene")

LEVEL = 0.9  # of intervals and sets


@dataclass(frozen=True)
class Inference(Generic[Scene]):
    """A model's state at the start and after each sweep, or the one state of a model without.

    Silence leaves no state at all.
    """

    states: tuple[Scene, ...]
    distances: tuple[float, ...] = ()  # between the clip and the sound of each state
    probabilities: dict[str, dict[str, float]] = field(default_factory=dict)  # by latent and value
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # by latent
    poor_fit: str | None = None  # why the estimate does not explain the sound
    unknown: tuple[str, ...] = ()  # latents that the estimate holds but does not claim

    @property
    def estimate(self) -> Scene:
        if not self.states:
            raise InputError(f"there is no estimate: {self.poor_fit}")
        return self.states[-1]

    @property
    def latents(self) -> dict[str, Any]:
        """The estimate's latents, with None for those that the model does not claim."""
        estimate: Any = self.estimate
        return estimate.latents() | dict.fromkeys(self.unknown)

    @property
    def sets(self) -> dict[str, list[str]]:
        """For each latent with probabilities, the fewest values that together reach `LEVEL`."""
        sets = {}
        for latent, shares in self.probabilities.items():
            values = sorted(shares, key=shares.__getitem__, reverse=True)
            reached = np.cumsum([shares[value] for value in values])
            sets[latent] = values[: np.searchsorted(reached, LEVEL) + 1]
        return sets


def shares(values: Sequence[str], weights: np.ndarray) -> dict[str, float]:
    """Each value's share of the weight, the largest first. Negligible ones are left out."""
    names, index = np.unique(values, return_inverse=True)
    totals = np.bincount(index, weights / weights.sum()).round(4)
    return {str(names[i]): float(totals[i]) for i in np.argsort(-totals) if totals[i]}


def modulus_name(modulus: float) -> str:
    """How a specific modulus is written among probabilities."""
    return f"{modulus:.3g}"


Model = Callable[[np.ndarray, np.random.Generator], Inference[Any]]
"""Given mono samples at 44.1 kHz and a random stream. Its `repr` shows its settings."""
