"""What the paper's model listens for (Zhang et al. 2017, sections 4.1 and 4.2)."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from ..stimuli.audio import RATE
from ..stimuli.render import CLIP_LENGTH

WINDOW = 5000
HOP = WINDOW - 2000
FFT_LENGTH = 10_000
_TAPER = 0.25  # the share of the Tukey window that is not flat
_ONSET = 0.02  # of the peak
_OPENING = RATE // 50  # samples


@cache
def _tukey() -> np.ndarray:
    from_end = np.minimum(np.arange(WINDOW), np.arange(WINDOW, 0, -1)) / (_TAPER * WINDOW / 2)
    return (np.sin(np.pi / 2 * np.minimum(from_end, 1)) ** 2).astype(np.float32)


def spectrogram(samples: np.ndarray) -> np.ndarray:
    """[frames, 5001]: magnitudes scaled to unit norm, so that gain does not matter."""
    frames = sliding_window_view(samples, WINDOW)[::HOP]
    heard = np.flatnonzero(frames.any(axis=1))  # most frames of a damped solid are silent
    padded = np.zeros((len(heard), FFT_LENGTH), np.float32)
    np.multiply(frames[heard], _tukey(), out=padded[:, :WINDOW])
    magnitudes = np.abs(scipy.fft.rfft(padded))
    result = np.zeros((len(frames), magnitudes.shape[1]), np.float32)
    result[heard] = magnitudes / _norm(magnitudes)
    return result


def pooled(spectrogram: np.ndarray) -> np.ndarray:
    """[1, 5001]: a spectrogram's level over all its frames, compressed and scaled to unit norm."""
    levels = np.einsum("ij,ij->j", spectrogram, spectrogram)[None] ** 0.25
    return levels / _norm(levels)


def distance(first: np.ndarray, second: np.ndarray) -> float:
    """The l2 distance between two spectrograms: 0 when equal, √2 with nothing in common."""
    return _norm(first - second)


def onset_time(samples: np.ndarray) -> float:
    """When the first impact is heard, in seconds."""
    level = np.abs(samples)
    # The opening samples come before any impact, so they show the level of background noise.
    above = min(max(_ONSET * level.max(), 6 * samples[:_OPENING].std()), level.max() / 2)
    return int(np.argmax(level > above)) / RATE


def _norm(values: np.ndarray) -> float:
    # Not BLAS, whose rounding depends on its number of threads and would steer the chain.
    return float(np.sqrt(np.einsum("ij,ij", values, values)))


def band_powers(samples: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean power of the whole sound's spectrum between each two `edges`, in Hz."""
    length = scipy.fft.next_fast_len(max(len(samples), 3 * RATE), real=True)
    spectrum = scipy.fft.rfft(samples, length)
    bins = np.rint(edges * length / RATE).astype(int)
    power = spectrum.real[: bins[-1] + 1] ** 2 + spectrum.imag[: bins[-1] + 1] ** 2
    return np.add.reduceat(power, bins)[:-1] / np.maximum(np.diff(bins), 1)


def whole_clip(samples: np.ndarray) -> np.ndarray:
    """The first 3 s without any constant offset, filled up with silence."""
    clip = np.zeros(CLIP_LENGTH, np.float32)
    heard = samples[:CLIP_LENGTH]
    # The mean of a whole clip is not quite zero, but that of its quietest part is.
    parts = heard[: len(heard) // _OPENING * _OPENING].reshape(-1, _OPENING)
    clip[: len(heard)] = heard - (parts[parts.var(axis=1).argmin()].mean() if len(parts) else 0)
    return clip
