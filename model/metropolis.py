"""Annealed Metropolis–Hastings moves, for any kind of state."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..stimuli.errors import InputError

State = TypeVar("State")


def check_sweeps(sweeps: int) -> None:
    if not 1 <= sweeps <= 10_000:
        raise InputError(f"sweeps must be between 1 and 10000, not {sweeps}")


def metropolis(
    state: State,
    propose: Callable[[State], State],
    cost: Callable[[State], float],
    temperature: float,
    rng: np.random.Generator,
) -> State:
    """One move that leaves prior × exp(-cost / temperature) unchanged.

    `propose` must be reversible with respect to the prior: a draw from it, or a symmetric step.
    """
    candidate = propose(state)
    rise = cost(candidate) - cost(state)
    return candidate if rise <= temperature * -math.log(1 - rng.random()) else state


def gaussian_step(fraction: float, scale: float, rng: np.random.Generator) -> float:
    """A step within [0, 1]. It reflects at the ends, since clipping would pile samples up there."""
    return 1 - abs((fraction + scale * rng.standard_normal()) % 2 - 1)


def cooling(sweep: int, sweeps: int) -> float:
    """The quadratic schedule: 1 in sweep 0, and nearly 0 in the last."""
    return (1 - sweep / sweeps) ** 2
