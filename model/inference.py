"""What every model returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np

Scene = TypeVar("Scene")

LEVEL = 0.9  # of intervals and sets


@dataclass(frozen=True)
class Inference(Generic[Scene]):
    """A model's state at the start and after each sweep, or the one state of a model without."""

    states: tuple[Scene, ...]
    distances: tuple[float, ...] = ()  # between the clip and the sound of each state
    probabilities: dict[str, dict[str, float]] = field(default_factory=dict)  # by latent and value
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)  # by latent
    poor_fit: str | None = None  # why the estimate does not explain the sound
    unknown: tuple[str, ...] = ()  # latents that the estimate holds but does not claim

    @property
    def estimate(self) -> Scene:
        return self.states[-1]

    @property
    def sets(self) -> dict[str, list[str]]:
        """For each latent with probabilities, the fewest values that together reach `LEVEL`."""
        sets = {}
        for latent, shares in self.probabilities.items():
            values = sorted(shares, key=shares.__getitem__, reverse=True)
            reached = np.cumsum([shares[value] for value in values])
            sets[latent] = values[: np.searchsorted(reached, LEVEL) + 1]
        return sets


Model = Callable[[np.ndarray, np.random.Generator], Inference[Any]]
"""Given mono samples at 44.1 kHz and a random stream. Its `repr` shows its settings."""
