"""Orientation, height and restitution from the first impacts, before the bounces turn chaotic."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ...stimuli.audio import RATE
from ...stimuli.bank import solid
from ...stimuli.bullet import GRAVITY
from ...stimuli.drop import LISTENERS, Drop
from ...stimuli.excitation import excite
from ...stimuli.fall import STEP_RATES, fall
from ...stimuli.prior import Range
from ..onsets import jump_sizes
from .families import RESTITUTIONS
from .landings import first_impacts
from .resonances import resonances
from .ringdown import damped_sinusoids, point_of, poles_at

# Orientations, how far each strays from one of the last round's in radians, and the share of the
# waveform that a right one may leave unexplained.
_SEARCH = ((3000, 0.0, 0.2), (900, 0.1, 0.03), (700, 0.05, 0.002))
_SHARPEST = 4.0
_RESOLUTION = 0.005  # m; the search is finite, and a second contact can join the first
_STIFFEST = 34e6  # m²/s²; past the bank's tables, radiation in so many directions takes minutes
_FALLS = 36


@dataclass(frozen=True, eq=False)
class Releases:
    """Weighted draws from the posterior of how a solid was let go."""

    rotations: np.ndarray  # [n, 4]
    heights: np.ndarray  # [n] m
    weights: np.ndarray  # [n]
    match: float  # the share of the first impact's waveform that the best of them explains


def releases(
    drop: Drop,
    clip: np.ndarray,
    first: np.ndarray,
    noise: float,
    heights: Range,
    rng: np.random.Generator,
) -> Releases:
    """Given the solid's constants in `drop`, and the start and end of the `first` ringing.

    The time of the fall gives the gap under the solid. How far its centre is above its lowest
    point depends on the orientation, and so does the strength of each mode in the first impact.
    """
    body, step = solid(*drop.body), RATE / STEP_RATES[drop.setting]
    start = round(step * round(first[0] / step - 0.2))
    waveform = clip[start : max(first[1], start + 64)][:1024].astype(float)
    joined = resonances(body)
    heard, poles, _ = poles_at(joined, point_of(drop))
    basis = damped_sinusoids(poles, joined.powers[heard], len(waveform))
    # Directions in the space of amplitudes, each weighed by how well the waveform shows it.
    powers, axes = np.linalg.eigh(basis.T @ basis)
    ridge = max(len(waveform) * noise**2 / (waveform @ waveform + 1e-30), 1e-3) * powers.mean()
    shown = np.sqrt(powers.clip(0) / (powers.clip(0) + ridge))
    observed = shown * (axes.T @ (basis.T @ waveform)) / (powers.clip(0) + 1e-3 * ridge)
    gather = np.equal.outer(joined.of_mode, heard)
    gather = gather[gather.any(axis=1)] / basis[0, ::2]
    sharpness = min((shown**2).sum() / 2, _SHARPEST)

    turns, weights = _prior_rotations(_SEARCH[0][0], rng), np.ones(0)
    for count, spread, mismatch in _SEARCH:
        if spread:
            kept = turns[rng.choice(len(turns), count, p=weights)]
            turns = kept * Rotation.from_rotvec(spread * rng.standard_normal((count, 3)))
        impacts = first_impacts(
            body, drop.size, turns.as_matrix(), np.array(LISTENERS[drop.setting])
        )
        predicted = np.zeros((count, len(axes)))
        if drop.specific_modulus < _STIFFEST:
            constants = drop.size, drop.specific_modulus, drop.alpha, drop.beta
            amplitudes = excite(body, impacts, *constants).amplitudes @ gather
            predicted = amplitudes.conj().view(float) @ axes * shown
        matches = (predicted @ observed) ** 2 / (
            (predicted**2).sum(axis=1) * (observed @ observed) + 1e-300
        )
        seconds = (start + step * rng.uniform(-0.5, 0.5, count)) / RATE
        released = GRAVITY * seconds**2 / 2 - (impacts.points * impacts.normals).sum(axis=1)
        possible = (heights.low <= released) & (released <= heights.high)
        weights = (1 + mismatch - matches) ** -sharpness * (possible + 1e-3)
        weights /= weights.sum()
    released += _RESOLUTION * rng.standard_normal(len(released))
    return Releases(turns.as_quat(), released, weights, float(matches.max()))


def restitution_likelihood(
    drop: Drop, released: Releases, clip: np.ndarray, starts: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """At `RESTITUTIONS`, by regression on the rhythm of simulated falls.

    No single later impact can be predicted, but the longest flights and the time until rest can.
    """
    jumps = jump_sizes(clip, starts)
    faintest = min(jumps) / max(jumps)  # under noise, weak impacts go unheard
    tried, rhythms = np.linspace(0.52, 0.95, _FALLS), []
    for restitution, index in zip(
        tried.tolist(), rng.choice(len(released.weights), _FALLS, p=released.weights), strict=True
    ):
        height = min(max(float(released.heights[index]), drop.size), 10)
        rotation = tuple(released.rotations[index].tolist())
        impacts = fall(replace(drop, restitution=restitution, height=height, rotation=rotation))
        strengths = np.linalg.norm(impacts.impulses, axis=1)
        rhythms.append(_rhythm(impacts.times[strengths >= faintest * strengths.max(initial=0)]))
    centre = np.mean(rhythms, axis=0)
    design, heard = rhythms - centre, _rhythm(starts / RATE) - centre
    inverse = np.linalg.inv(design.T @ design + 1e-4 * np.eye(len(centre)))
    slopes = inverse @ design.T @ (tried - tried.mean())
    left = ((tried - tried.mean() - design @ slopes) ** 2).sum() / (_FALLS - len(slopes) - 1)
    variance = left * (1 + heard @ inverse @ heard) + 0.005**2
    # The regression gives a posterior. Dividing by what was tried leaves a likelihood.
    logs = -((RESTITUTIONS - tried.mean() - heard @ slopes) ** 2) / variance
    logs += (RESTITUTIONS - tried.mean()) ** 2 / max(tried.var(), variance)
    return np.exp((logs - logs.max()) / 2) + 1e-3


def _rhythm(times: np.ndarray) -> np.ndarray:
    """The three longest flights, and the time from the first impact to the last."""
    flights = np.sort(np.r_[np.diff(times), 0, 0, 0])
    return np.r_[flights[-3:], flights.sum()]


def _prior_rotations(count: int, rng: np.random.Generator) -> Rotation:
    """As `sample_rotation` draws them, many at once."""
    axes = rng.standard_normal((count, 3))
    angles = rng.uniform(-np.pi, np.pi, (count, 1))
    return Rotation.from_rotvec(axes * angles / np.linalg.norm(axes, axis=1, keepdims=True))
