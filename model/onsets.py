"""Finding the impacts in a clip, and the stretches of free ringing between them."""

import numpy as np
import scipy.linalg
from numba import njit

from ..stimuli.audio import RATE

_ORDER = 32  # of the predictor that takes the ringing out
_APART = 96  # samples; the predictor's own response to an impact is over by then
_QUIET = RATE // 50  # samples in each stretch among which the quietest gives the noise
ROUNDING = 2**-14 / 12**0.5  # the noise of 16-bit samples at the standard level, over the peak


def noise_level(samples: np.ndarray) -> float:
    """The RMS of the background, which is never taken to be below that of 16-bit rounding."""
    whole = samples[: len(samples) // _QUIET * _QUIET].reshape(-1, _QUIET)
    powers = np.einsum("ij,ij->i", whole, whole) / _QUIET
    quiet = np.sqrt(np.quantile(powers, 0.05)) if len(powers) else 0
    return float(max(quiet, ROUNDING * np.abs(samples).max()))


def impact_starts(samples: np.ndarray, noise: float) -> np.ndarray:
    """The samples at which the sound jumps in a way that its own past does not predict."""
    lags = np.array([samples[k:] @ samples[: len(samples) - k] for k in range(_ORDER + 1)], float)
    lags[0] = 1.0001 * lags[0] + 1e-30
    taps = np.r_[1, -scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])].astype(np.float32)
    starts = _jumps(_filtered(samples, taps), noise * float(np.linalg.norm(taps)))
    # Under noise the predictor can hide a low sound's jump, but the first one ends a silence.
    level = np.abs(samples)
    first = np.argmax(level > min(max(0.02 * level.max(), 6 * noise), level.max() / 2))
    return starts if len(starts) and starts[0] < first + _APART else np.r_[first, starts]


def ringing_stretches(samples: np.ndarray, noise: float) -> np.ndarray:
    """Start and end [impacts, 2] of what each impact adds, until the next or the noise."""
    starts = impact_starts(samples, noise)
    return np.stack([starts, _ends(samples, starts, noise)], axis=1)


def jump_sizes(samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """How loud each impact is, with little regard to what was ringing already."""
    pieces = (samples[max(start - 2, 0) : start + 6] for start in starts)
    return np.array([np.abs(np.diff(piece, 2)).max(initial=1e-9) for piece in pieces])


def loudest_first(samples: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """Those of the `stretches` that are long enough to ring."""
    usable = stretches[stretches[:, 1] - stretches[:, 0] >= _APART // 2]
    energies = np.array([np.square(samples[start:end][:256]).sum() for start, end in usable])
    return usable[np.argsort(-energies)[: np.count_nonzero(energies)]]


@njit(cache=True, fastmath=True)
def _filtered(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    result = np.zeros_like(samples)
    for lag, tap in enumerate(taps):
        for t in range(len(samples) - lag):
            result[np.uint64(t + lag)] += tap * samples[t]
    return result


@njit(cache=True)
def _jumps(residual: np.ndarray, noise: float) -> np.ndarray:
    starts, recent, t = [], 0.0, 0
    while t < len(residual):
        size = abs(residual[t])
        if size > 6 * noise and size > 2.5 * recent:
            # A resampler rings ahead of a jump, so the jump is where the level is first high.
            coming = np.abs(residual[t : t + _APART])
            t += (coming > 0.3 * coming.max()).argmax()
            starts.append(t)
            recent = np.append(np.abs(residual[t + _ORDER : t + _APART]), 0.0).max()
            t += _APART
        else:
            recent = max(size, 0.995 * recent)
            t += 1
    return np.array(starts, np.int64)


@njit(cache=True, fastmath=True)
def _ends(samples: np.ndarray, starts: np.ndarray, noise: float) -> np.ndarray:
    ends = np.append(starts[1:] - 16, len(samples))[: len(starts)]
    for index, start in enumerate(starts):
        for t in range(start + 64, ends[index] - 64, 32):
            if (samples[t : t + 64] ** 2).mean() < (1.4 * noise) ** 2:
                ends[index] = t + 32
                break
    return ends
