"""The model for real recordings (Zhang et al. 2017, section 5.2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from ...stimuli.drop import Drop, Toss
from ...stimuli.fall import fall
from ...stimuli.prior import sample_rotation
from ...stimuli.render import sound
from ...stimuli.shapes import SHAPES
from ..doubt import not_impacts
from ..inference import Inference
from ..metropolis import check_sweeps, cooling, gaussian_step, metropolis
from ..registry import candidate_shapes
from ..weights import weights_of
from .energy import earth_movers_distance, from_first_impact, temporal_energy
from .material import material_probabilities
from .rhythm import has_rhythm, shape_probabilities
from .tosses import RANGES, draw_toss, placed

_STARTS = 60  # draws, of which the nearest starts the chain
_TEMPERATURE = 0.01  # s, at the start
_distance = attrgetter("distance")


@dataclass(frozen=True)
class _Hypothesis:
    drop: Toss
    target: np.ndarray

    @cached_property
    def distance(self) -> float:
        energy = temporal_energy(from_first_impact(sound(self.drop, fall(self.drop))))
        return earth_movers_distance(energy, self.target)


@dataclass(frozen=True)
class Recording:
    """Material from the timbre, and shape from the rhythm of a hand-sized solid on a table.

    The paper's chain then fits a toss to the recording's energy over time. With `rhythm` False its
    distance also chooses the shape, as in the paper, but a lucky toss lets any shape come near.
    """

    shapes: Sequence[str] | str = tuple(SHAPES)
    sweeps: int = 20
    weights: Path | str | None = None  # of the ear for material
    rhythm: bool = True

    def __post_init__(self) -> None:
        check_sweeps(self.sweeps)
        weights_of("recording", self.weights)
        object.__setattr__(self, "shapes", tuple(candidate_shapes(self.shapes)))

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        if reason := not_impacts(samples):
            return Inference((), poor_fit=reason)
        beliefs = {
            "material": material_probabilities(samples, weights_of("recording", self.weights))
        }
        material = next(iter(beliefs["material"]))
        target = temporal_energy(from_first_impact(samples))
        bounces, shapes = has_rhythm(samples), list(self.shapes)
        if bounces and self.rhythm:
            beliefs["shape"] = shape_probabilities(samples, shapes)
            shapes = [next(iter(beliefs["shape"]))]
        rounds = _STARTS if bounces else 1
        drawn = [draw_toss(shape, material, rng) for _ in range(rounds) for shape in shapes]

        history = [state := min((_Hypothesis(toss, target) for toss in drawn), key=_distance)]
        for sweep in range(self.sweeps):
            temperature = _TEMPERATURE * cooling(sweep, self.sweeps)
            for latent in (*RANGES, "rotation"):
                propose = partial(_propose, latent, rng)
                state = metropolis(state, propose, _distance, temperature, rng)
            history.append(state)
        claimed = {"material", "shape"} if bounces else {"material"}
        return Inference(
            tuple(h.drop for h in history),
            tuple(h.distance for h in history),
            beliefs,
            unknown=tuple(name for name in state.drop.latents() if name not in claimed),
        )


def _propose(latent: str, rng: np.random.Generator, state: _Hypothesis) -> _Hypothesis:
    toss = state.drop
    if latent == "rotation":
        return _Hypothesis(replace(toss, rotation=sample_rotation(rng)), state.target)
    values = {name: getattr(toss, name) for name in RANGES if name != "gap"}
    values["gap"] = toss.height - toss.size
    span = RANGES[latent]
    values[latent] = span.at(gaussian_step(span.fraction(values[latent]), 0.1, rng))
    return _Hypothesis(placed(toss, **values), state.target)
