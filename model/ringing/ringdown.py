"""How well a solid's resonances explain the ringing between impacts, whatever the impacts were.

After an impact the sound is a sum of damped sinusoids whose frequencies and decay rates the solid
decides. Their amplitudes depend on the chaotic trajectory, so they get a Gaussian prior and are
integrated out. What is left is a likelihood of the modulus and the damping alone.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg.lapack import dpotrf, dpotri, dpotrs

from ...stimuli.audio import RATE
from ...stimuli.drop import Drop
from ...stimuli.excitation import audible_modes
from .resonances import Resonances

# A weak pull on log speed, alpha and beta, which keeps what the sound cannot show within reason.
USUAL = np.array([0.0, 0.0, 15.0])
PULL = np.array([0.1, 2e-5, 40.0]) ** -2
_FIXED = 1e30


@dataclass(frozen=True, eq=False)
class Stretches:
    """Pieces of free ringing as the columns of `samples`, shortest first and filled with zeros."""

    samples: np.ndarray
    lengths: np.ndarray
    noise: float  # RMS

    @classmethod
    def of(cls, clip: np.ndarray, bounds: np.ndarray, longest: int, noise: float) -> "Stretches":
        pieces = sorted((clip[start:end][:longest] for start, end in bounds), key=len)
        samples = np.zeros((len(pieces[-1]), len(pieces)))
        for column, piece in enumerate(pieces):
            samples[: len(piece), column] = piece
        return cls(samples, np.array([len(piece) for piece in pieces]), noise)


@dataclass(frozen=True, eq=False)
class Fit:
    """A Gaussian approximation to the likelihood of log speed, alpha and beta, times the pull.

    The speed is sqrt(E/ρ) / size, which turns `Resonances.frequencies` into radians a second.
    """

    mean: np.ndarray  # [3]
    precision: np.ndarray  # [3, 3]
    log_likelihood: float  # at `mean`
    unexplained: float  # of a stretch's energy, beyond the noise; the lower quartile
    purity: float = 0  # the largest share of one resonance in the amplitudes, over their prior


def fit_ringdown(
    solid: Resonances, start: np.ndarray, stretches: Stretches, steps: int, fixed_speed: bool
) -> Fit:
    """Gauss–Newton steps from `start`.

    Each stretch has a noise level of its own, which follows its residual. That anneals the
    search, and mutes a stretch that holds an impact which went unnoticed.
    """
    y, lengths = stretches.samples, stretches.lengths
    times = np.arange(len(y))[:, None] / RATE
    inside = times < (lengths - 0.5) / RATE
    energies, floor = (y * y).sum(axis=0), stretches.noise**2
    noises, strengths = np.maximum(1e-5 * energies / lengths, floor), np.zeros(len(lengths))
    point, held = start, np.array([_FIXED * fixed_speed, 0, 0])
    for _ in range(steps):
        heard, poles, slopes = poles_at(solid, point)
        if not len(heard):
            return Fit(start, np.diag(PULL), -np.inf, 1.0)
        basis = damped_sinusoids(poles, solid.powers[heard], len(y))
        size, projections = basis.shape[1], basis.T @ y
        gram, timed, done = np.zeros((size, size)), np.zeros((size, size)), 0
        factors, amplitudes = [], np.empty((len(lengths), size))
        volumes, freedoms, swelling = np.empty(len(lengths)), np.empty(len(lengths)), np.zeros(3)
        for i, length in enumerate(lengths):
            part, done = basis[done:length], length
            gram += part.T @ part
            timed += part.T @ (part * times[length - len(part) : length])
            strengths[i] = strengths[i] or energies[i] / gram.trace()
            ridge = noises[i] / strengths[i] + 1e-13 * gram.trace()
            factors.append(dpotrf(gram + ridge * np.eye(size))[0])
            amplitudes[i] = dpotrs(factors[i], projections[:, i])[0]
            volumes[i] = 2 * np.log(factors[i].diagonal() / np.sqrt(ridge)).sum()
            inverse = dpotri(factors[i])[0]
            freedoms[i] = size - ridge * inverse.trace()
            swelling += _volume_gradient(inverse, timed, slopes)

        # The fit and its three derivatives [samples, stretches, 4].
        weights = amplitudes.view(complex)[:, None] * np.r_[[np.ones(len(poles))], slopes.conj()]
        curves = (basis @ weights.view(float).reshape(-1, size).T).reshape(len(y), -1, 4)
        residuals = (y - curves[..., 0]) * inside
        changes = curves[..., 1:] * (inside * times)[..., None]
        absorbed = (basis.T @ changes.reshape(len(y), -1)).reshape(size, -1, 3)

        left, used = (residuals**2).sum(axis=0), (amplitudes**2).sum(axis=1)
        misfits = left + noises / strengths * used
        scales = np.maximum(misfits / lengths, floor)
        pulled = (USUAL - point) * [0, 1, 1]
        gradient, precision = PULL * pulled - swelling, np.diag(PULL + held)
        for i, factor in enumerate(factors):
            change, taken = changes[:, i], absorbed[:, i]
            gradient += change.T @ residuals[:, i] / scales[i]
            precision += (change.T @ change - taken.T @ dpotrs(factor, taken)[0]) / scales[i]
        cost = (misfits / scales + lengths * np.log(scales) + volumes).sum() + PULL @ pulled**2
        step = _trusted_step(precision, gradient, point[1])
        point = point + step
        # MacKay's updates of the two variances.
        noises = np.maximum(left / np.maximum(lengths - freedoms, 1), floor)
        strengths = used / freedoms + 1e-30
    # The last step's promised gain is believed only while it is small.
    gain = min(gradient @ step / 2, 5)
    excess = np.quantile(np.maximum(left - lengths * floor, 0) / energies, 0.25)
    purity = (np.abs(amplitudes.view(complex)) ** 2 / (used[:, None] + 1e-30)).mean(axis=0).max()
    return Fit(point, precision, float(gain - cost / 2), float(excess), float(purity))


def _trusted_step(precision: np.ndarray, gradient: np.ndarray, alpha: float) -> np.ndarray:
    step = np.linalg.solve(precision, gradient)
    # Far from the optimum, beta would try to do alpha's work.
    if abs(step[2]) > 25:
        step[2] = np.copysign(25, step[2])
        step[:2] = np.linalg.solve(precision[:2, :2], gradient[:2] - precision[:2, 2] * step[2])
    return step / max(1, abs(step[0]) / 0.02, step[1] / (3 * alpha), -step[1] / (0.8 * alpha))


@njit(cache=True, fastmath=True)
def _volume_gradient(upper: np.ndarray, timed: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Of half the log determinant of a matrix, given the `upper` triangle of its inverse."""
    gradient = np.zeros(3)
    for mode in range(slopes.shape[1]):
        cos, sin, growth, turn = 2 * mode, 2 * mode + 1, 0.0, 0.0
        for k in range(len(upper)):
            by_cos, by_sin = upper[min(k, cos), max(k, cos)], upper[min(k, sin), max(k, sin)]
            growth += by_cos * timed[cos, k] + by_sin * timed[sin, k]
            turn += by_sin * timed[cos, k] - by_cos * timed[sin, k]
        for k in range(3):
            gradient[k] += slopes[k, mode].real * growth + slopes[k, mode].imag * turn
    return gradient


def point_of(drop: Drop) -> np.ndarray:
    """Log speed, alpha and beta."""
    return np.array([np.log(drop.specific_modulus**0.5 / drop.size), drop.alpha, drop.beta])


def poles_at(solid: Resonances, point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which resonances are heard, their poles, and those poles' derivatives [3, resonances]."""
    log_speed, alpha, beta = point
    heard, poles = audible_modes(solid.frequencies * np.exp(log_speed), alpha, beta)
    squares = np.abs(poles) ** 2
    by_decay = -1 + 1j * poles.real / poles.imag
    by_speed = 1j * squares / poles.imag + by_decay * alpha * squares
    return heard, poles, np.array([by_speed, by_decay * squares / 2, by_decay / 2])


@njit(cache=True, fastmath=True)
def damped_sinusoids(poles: np.ndarray, powers: np.ndarray, length: int) -> np.ndarray:
    """[samples, 2 × poles]: the cosine and the sine of each, at its expected amplitude."""
    ratios = np.exp(poles / RATE)
    basis = np.empty((length, len(poles)), np.complex128)
    basis[0] = np.sqrt(powers) * np.abs(poles) / poles.imag
    for t in range(1, length):
        for m in range(len(poles)):
            value = basis[t - 1, m] * ratios[m]
            # Denormal numbers are slow.
            basis[t, m] = value if abs(value.real) + abs(value.imag) > 1e-30 else 0
    return basis.view(np.float64)
