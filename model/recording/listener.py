"""The model for real recordings (Zhang et al. 2017, section 5.2)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from ...stimuli.drop import Drop
from ...stimuli.fall import fall
from ...stimuli.materials import PAPER_MATERIALS, Material
from ...stimuli.prior import PAPER, Range, sample_rotation
from ...stimuli.render import sound
from ...stimuli.shapes import SHAPES
from ..doubt import not_impacts
from ..inference import Inference, shares
from ..metropolis import check_sweeps, cooling, gaussian_step, metropolis
from ..onsets import impact_starts, noise_level
from ..registry import candidate_shapes
from ..weights import weights_of
from .energy import earth_movers_distance, from_first_impact, temporal_energy
from .material import material_probabilities

_RANGES = {
    "size": Range(0.012, 0.12, log=True),  # m
    "gap": Range(0.01, 0.4, log=True),  # m; the height less the size
    "restitution": Range(0.35, 0.9),
}
_DRAWS, _VOTERS = 240, 12
_FEWEST_BOUNCES = 3
_TEMPERATURE = 0.01  # s, at the start
_distance = attrgetter("distance")


class _StandIn(Drop):
    """A real throw bounces less than a clean drop, so the restitution must not rename it."""

    @property
    def constants(self) -> Material:
        return next(
            material for material in PAPER_MATERIALS.values() if material.density == self.density
        )


@dataclass(frozen=True)
class _Hypothesis:
    drop: Drop
    target: np.ndarray

    @cached_property
    def distance(self) -> float:
        energy = temporal_energy(from_first_impact(sound(self.drop, fall(self.drop))))
        return earth_movers_distance(energy, self.target)


@dataclass(frozen=True)
class Recording:
    """Material from the timbre, and shape from the rhythm of a hand-sized solid on a table.

    Any shape can be made to match any rhythm by a lucky rotation. So the shape is decided by a
    vote of the nearest among many draws from the prior, and the chain then refines the best draw.
    """

    shapes: Sequence[str] | str = tuple(SHAPES)
    sweeps: int = 20
    weights: Path | str | None = None  # of the ear for material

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
        # One strike has no rhythm, and so says nothing about the shape.
        bounces = len(impact_starts(samples, noise_level(samples))) >= _FEWEST_BOUNCES
        rounds = _DRAWS // len(self.shapes) if bounces and len(self.shapes) > 1 else 2
        drawn = [hand_sized_drop(s, material, rng) for _ in range(rounds) for s in self.shapes]
        tried = sorted((_Hypothesis(drop, target) for drop in drawn), key=_distance)
        if bounces:
            # Nearer draws count for more, and every candidate starts with a little.
            voters = [*(h.drop.shape for h in tried[:_VOTERS]), *self.shapes]
            votes = np.r_[
                np.linspace(1.5, 0.5, _VOTERS)[: len(tried)],
                [3 / len(self.shapes)] * len(self.shapes),
            ]
            beliefs["shape"] = shares(voters, votes)
            tried = [h for h in tried if h.drop.shape == next(iter(beliefs["shape"]))]

        history = [state := tried[0]]
        for sweep in range(self.sweeps):
            temperature = _TEMPERATURE * cooling(sweep, self.sweeps)
            for latent in (*_RANGES, "rotation"):
                propose = partial(_propose, latent, rng)
                state = metropolis(state, propose, _distance, temperature, rng)
            history.append(state)
        return Inference(
            tuple(h.drop for h in history),
            tuple(h.distance for h in history),
            beliefs,
            unknown=tuple(name for name in state.drop.latents() if name not in beliefs),
        )


def hand_sized_drop(shape: str, material: str, rng: np.random.Generator) -> Drop:
    """A draw from this model's prior."""
    drop = _StandIn(**asdict(PAPER.sample(rng, shape).made_of(material)))
    return _placed(drop, **{name: span.at(rng.random()) for name, span in _RANGES.items()})


def _propose(latent: str, rng: np.random.Generator, state: _Hypothesis) -> _Hypothesis:
    drop = state.drop
    if latent == "rotation":
        return _Hypothesis(replace(drop, rotation=sample_rotation(rng)), state.target)
    values = {"size": drop.size, "gap": drop.height - drop.size, "restitution": drop.restitution}
    span = _RANGES[latent]
    values[latent] = span.at(gaussian_step(span.fraction(values[latent]), 0.1, rng))
    return _Hypothesis(_placed(drop, **values), state.target)


def _placed(drop: Drop, size: float, gap: float, restitution: float) -> Drop:
    return replace(drop, setting="tabletop", size=size, height=size + gap, restitution=restitution)
