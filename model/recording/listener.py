"""The model for real recordings (Zhang et al. 2017, section 5.2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ...stimuli.audio import RATE
from ...stimuli.drop import Drop
from ...stimuli.errors import InputError
from ...stimuli.fall import fall
from ...stimuli.prior import PAPER, Range, sample_rotation
from ...stimuli.render import CLIP_LENGTH, sound
from ...stimuli.shapes import SHAPES, shape_named
from ..doubt import not_impacts
from ..inference import Inference
from ..metropolis import check_sweeps, cooling, gaussian_step, metropolis
from ..weights import weights_of
from .material import material_probabilities

WINDOW, HOP = 2000, 500  # samples

_RANGES = {
    "size": Range(0.012, 0.12, log=True),  # m
    "gap": Range(0.01, 0.4, log=True),  # m under the solid's own length
    "restitution": Range(0.35, 0.9),
}
_LATENTS = ("shape", "gap", "restitution", "rotation", "size")
_CLAIMED = ("shape", "material")
_TEMPERATURE = 0.015  # s, at the start
_FIRST_DRAWS = 90
_BOUNCING = 0.02  # s; a single strike has less spread in time than this, apart from its ringing


def from_first_impact(samples: np.ndarray) -> np.ndarray:
    """3 s from just before the first loud sound."""
    level = np.abs(np.diff(samples))
    start = int(np.argmax(level > 0.15 * level.max()))
    return np.pad(samples, (WINDOW, CLIP_LENGTH))[start:][:CLIP_LENGTH]


def temporal_energy(samples: np.ndarray) -> np.ndarray:
    """The share of the energy in each frame of the spectrogram, above the background.

    By Parseval's theorem that needs no Fourier transform.
    """
    blocks = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    energies = np.convolve(blocks.var(axis=1, dtype=float), np.ones(WINDOW // HOP), "valid")
    energies = (energies - 2 * np.quantile(energies[energies > 0], 0.05)).clip(0) + 1e-30
    return energies / energies.sum()


def earth_movers_distance(first: np.ndarray, second: np.ndarray) -> float:
    """How far one distribution of energy must be moved to become the other, in seconds."""
    return float(np.abs(np.cumsum(first - second)).sum() * HOP / RATE)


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
    """Material from the timbre, and shape from the rhythm of a hand-sized solid on a table."""

    shapes: Sequence[str] | str = tuple(SHAPES)
    sweeps: int = 30
    weights: Path | str | None = None  # of the ear for material

    def __post_init__(self) -> None:
        check_sweeps(self.sweeps)
        weights_of("recording", self.weights)
        names = (
            self.shapes.replace(",", " ").split() if isinstance(self.shapes, str) else self.shapes
        )
        object.__setattr__(self, "shapes", tuple(dict.fromkeys(name.lower() for name in names)))
        if not self.shapes:
            raise InputError("give at least one shape, as in tetrahedron,octahedron")
        for name in self.shapes:
            shape_named(name)

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        if reason := not_impacts(samples):
            return Inference((), poor_fit=reason)
        materials = material_probabilities(samples, weights_of("recording", self.weights))
        material = next(iter(materials))
        target = temporal_energy(from_first_impact(samples))

        shapes = np.resize(
            rng.permutation(self.shapes), -(-_FIRST_DRAWS // len(self.shapes)) * len(self.shapes)
        )
        tried = [_Hypothesis(_first_draw(str(s), material, rng), target) for s in shapes]
        state = min(tried, key=_distance)
        history = [state]
        for sweep in range(self.sweeps):
            temperature = _TEMPERATURE * cooling(sweep, self.sweeps)
            for latent in _LATENTS:
                state = metropolis(
                    state, partial(self._propose, latent, rng), _distance, temperature, rng
                )
            history.append(state)
        DEBUG.update(tried=tried)
        return Inference(
            tuple(h.drop for h in history),
            tuple(h.distance for h in history),
            {"material": materials},
            unknown=tuple(name for name in state.drop.latents() if name not in _CLAIMED),
        )

    def _propose(self, latent: str, rng: np.random.Generator, state: _Hypothesis) -> _Hypothesis:
        drop = state.drop
        if latent == "shape":
            drop = replace(drop, shape=str(rng.choice(self.shapes)))
        elif latent == "rotation":
            drop = replace(drop, rotation=sample_rotation(rng))
        else:
            values = {
                "size": drop.size,
                "gap": drop.height - drop.size,
                "restitution": drop.restitution,
            }
            span = _RANGES[latent]
            values[latent] = span.at(gaussian_step(span.fraction(values[latent]), 0.15, rng))
            drop = _placed(drop, **values)
        return state if drop == state.drop else _Hypothesis(drop, state.target)


DEBUG: dict = {}


def _distance(hypothesis: _Hypothesis) -> float:
    return hypothesis.distance


def _first_draw(shape: str, material: str, rng: np.random.Generator) -> Drop:
    drop = PAPER.sample(rng, shape).made_of(material)
    return _placed(drop, **{name: span.at(rng.random()) for name, span in _RANGES.items()})


def _placed(drop: Drop, size: float, gap: float, restitution: float) -> Drop:
    return replace(drop, setting="tabletop", size=size, height=size + gap, restitution=restitution)
