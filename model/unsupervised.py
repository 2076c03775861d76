"""The paper's unsupervised model: analysis by synthesis (Zhang et al. 2017, section 4.1)."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from ..stimuli.fall import fall, first_impact_time
from ..stimuli.impacts import Impacts
from ..stimuli.materials import DENSITY
from ..stimuli.prior import MODULI, PAPER, Prior, Range, sample_rotation
from ..stimuli.render import CLIP_LENGTH, sound
from ..stimuli.solid import POISSON_RATIO
from .features import distance, onset_time, spectrogram
from .inference import Inference
from .metropolis import cooling, gaussian_step, metropolis

_OFF_GRID = 0.2  # prior probability of a modulus near a real material's, not one of the ten
_ORDER = ("height", "shape", "specific_modulus", "alpha", "beta", "restitution", "rotation")
_LEAVE_MOTION_ALONE = ("specific_modulus", "alpha", "beta")
_MOVES_PER_SWEEP = 2


@dataclass(frozen=True)
class _Hypothesis:
    """A drop held against the clip. Each costly quantity is worked out at most once."""

    drop: Drop
    target: np.ndarray
    known_impacts: Impacts | None = None

    @cached_property
    def impacts(self) -> Impacts:
        return fall(self.drop) if self.known_impacts is None else self.known_impacts

    @cached_property
    def distance(self) -> float:
        samples = sound(self.drop, self.impacts)
        # Silence is at distance 1 from everything, and must not win for being quiet.
        return distance(spectrogram(samples), self.target) if samples.any() else 2**0.5


@dataclass(frozen=True)
class Unsupervised:
    """Gibbs sweeps over the seven latents, each moved twice by annealed Metropolis–Hastings."""

    sweeps: int = 80
    temperature: float = 0.06  # at the start, in units of the spectrogram distance
    onset_temperature: float = 0.01  # at the start, s
    step: float = 0.25  # of a continuous latent, as a fraction of its range
    prior: Prior = field(default=PAPER, repr=False)  # what may have fallen, and where

    def __post_init__(self) -> None:
        if not 1 <= self.sweeps <= 10_000:
            raise InputError(f"sweeps must be between 1 and 10000, not {self.sweeps}")

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference:
        clip = np.zeros(CLIP_LENGTH, np.float32)
        clip[: len(samples)] = samples[:CLIP_LENGTH]
        if not clip.any():
            raise InputError("the first 3 s are silent, so there is nothing to infer")
        onset = onset_time(clip)

        def mistiming(hypothesis: _Hypothesis) -> float:
            return abs(first_impact_time(hypothesis.drop) - onset)

        def mismatch(hypothesis: _Hypothesis) -> float:
            return hypothesis.distance

        state = _Hypothesis(self.prior.sample(rng), spectrogram(clip))
        history = [(state.drop, state.distance)]
        for sweep in range(self.sweeps):
            for latent in _ORDER:
                cost, start = (
                    (mistiming, self.onset_temperature)
                    if latent == "height"
                    else (mismatch, self.temperature)
                )
                propose = partial(self._propose, latent, rng)
                for _ in range(_MOVES_PER_SWEEP):
                    state = metropolis(
                        state, propose, cost, start * cooling(sweep, self.sweeps), rng
                    )
            history.append((state.drop, state.distance))
        return Inference(*zip(*history, strict=True))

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
