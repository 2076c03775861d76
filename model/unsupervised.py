"""The paper's unsupervised model: analysis by synthesis (Zhang et al. 2017, section 4.1)."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.fall import fall, first_impact_time
from ..stimuli.impacts import Impacts
from ..stimuli.materials import DENSITY
from ..stimuli.prior import MODULI, PAPER, Prior, Range, sample_rotation
from ..stimuli.render import sound
from ..stimuli.solid import POISSON_RATIO
from .doubt import checked
from .features import distance, onset_time, pooled, spectrogram, whole_clip
from .inference import Inference
from .metropolis import check_sweeps, cooling, gaussian_step, metropolis

_OFF_GRID = 0.2  # prior probability of a modulus near a real material's, not one of the ten
_ORDER = ("height", "shape", "specific_modulus", "alpha", "beta", "restitution", "rotation")
_LEAVE_MOTION_ALONE = ("specific_modulus", "alpha", "beta")
_TIMBRE = ("shape", *_LEAVE_MOTION_ALONE)
_MOVES_PER_SWEEP = 2
_SILENT = 2**0.5  # silence is at distance 1 from everything, and must not win for being quiet


@dataclass(frozen=True, eq=False)
class _Heard:
    spectrogram: np.ndarray

    @cached_property
    def spectrum(self) -> np.ndarray:
        return pooled(self.spectrogram)


@dataclass(frozen=True)
class _Hypothesis:
    """A drop held against the clip. Each costly quantity is worked out at most once."""

    drop: Drop
    target: _Heard
    known_impacts: Impacts | None = None

    @cached_property
    def impacts(self) -> Impacts:
        return fall(self.drop) if self.known_impacts is None else self.known_impacts

    @cached_property
    def heard(self) -> _Heard | None:
        samples = sound(self.drop, self.impacts)
        return _Heard(spectrogram(samples)) if samples.any() else None

    @cached_property
    def distance(self) -> float:
        return distance(self.heard.spectrogram, self.target.spectrogram) if self.heard else _SILENT

    @cached_property
    def pooled_distance(self) -> float:
        return distance(self.heard.spectrum, self.target.spectrum) if self.heard else _SILENT


@dataclass(frozen=True)
class Unsupervised:
    """Gibbs sweeps over the seven latents, each moved twice by annealed Metropolis–Hastings.

    Bounces are chaotic, so the distance between spectrograms largely measures luck with the
    rotation. Shape, modulus and damping are therefore judged on the spectrogram pooled over time,
    unless `pool` is False.
    """

    sweeps: int = 80
    pool: bool = True
    temperature: float = 0.06  # at the start, in units of the spectrogram distance
    pooled_temperature: float = 0.1
    onset_temperature: float = 0.01  # at the start, s
    step: float = 0.25  # of a continuous latent, as a fraction of its range
    prior: Prior = field(default=PAPER, repr=False)  # what may have fallen, and where

    def __post_init__(self) -> None:
        check_sweeps(self.sweeps)

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        return self.refine(self.prior.sample(rng), samples, rng)

    def refine(self, start: Drop, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        clip = whole_clip(samples)
        if not clip.any():
            return checked(Inference((start,)), clip)
        onset = onset_time(clip)

        def mistiming(hypothesis: _Hypothesis) -> float:
            return abs(first_impact_time(hypothesis.drop) - onset)

        moves = dict.fromkeys(_ORDER, (attrgetter("distance"), self.temperature))
        if self.pool:
            moves |= dict.fromkeys(
                _TIMBRE, (attrgetter("pooled_distance"), self.pooled_temperature)
            )
        costs: dict[str, Any] = moves | {"height": (mistiming, self.onset_temperature)}

        state = _Hypothesis(start, _Heard(spectrogram(clip)))
        drops, distances = [state.drop], [state.distance]
        for sweep in range(self.sweeps):
            for latent, (cost, hottest) in costs.items():
                propose = partial(self._propose, latent, rng)
                temperature = hottest * cooling(sweep, self.sweeps)
                for _ in range(_MOVES_PER_SWEEP):
                    state = metropolis(state, propose, cost, temperature, rng)
            drops.append(state.drop)
            distances.append(state.distance)
        return checked(Inference(tuple(drops), tuple(distances)), clip)

    def _propose(self, latent: str, rng: np.random.Generator, state: _Hypothesis) -> _Hypothesis:
        drop = replace(state.drop, **self._draw(latent, state.drop, rng))
        if drop == state.drop:
            return state
        return _Hypothesis(
            drop, state.target, state.impacts if latent in _LEAVE_MOTION_ALONE else None
        )

    def _draw(self, latent: str, drop: Drop, rng: np.random.Generator) -> dict[str, Any]:
        if latent == "shape":
            return self.prior.shaped(list(self.prior.shapes)[rng.integers(len(self.prior.shapes))])
        if latent == "rotation":
            return {latent: sample_rotation(rng)}
        if latent == "specific_modulus":
            if self.prior.only_materials or rng.random() < _OFF_GRID:
                near = self.prior.sample_near(rng)
                return {name: getattr(near, name) for name in (latent, "density", "poisson_ratio")}
            modulus = MODULI[rng.integers(len(MODULI))]
            return {latent: modulus, "density": DENSITY, "poisson_ratio": POISSON_RATIO}
        span = self._ranges[latent]
        # The onset pins the height down finely, so its steps are of every size down to a thirtieth.
        scale = self.step / 30 ** rng.random() if latent == "height" else self.step
        return {latent: span.at(gaussian_step(span.fraction(getattr(drop, latent)), scale, rng))}

    @cached_property
    def _ranges(self) -> dict[str, Range]:
        return self.prior.ranges()
