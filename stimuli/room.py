"""Reverberation and background noise."""

import zlib
from functools import lru_cache

import numpy as np

from .audio import RATE

_FIRST_REFLECTION = 0.005  # s


def reverberate(samples: np.ndarray, seconds: float) -> np.ndarray:
    """Add a diffuse tail that falls by 60 dB in `seconds`.

    As in one room with ever harder walls, its energy grows with that time. At 1 s it equals the
    direct sound's.
    """
    size = 2 * len(samples)
    return np.fft.irfft(np.fft.rfft(samples, size) * _response(seconds, size))[: len(samples)]


def with_noise(samples: np.ndarray, level: float) -> np.ndarray:
    """Add white noise whose RMS is `level` dB relative to full scale. Each clip has its own."""
    rng = np.random.default_rng(zlib.crc32(samples.tobytes()))
    return samples + 10 ** (level / 20) * rng.standard_normal(len(samples), np.float32)


@lru_cache(maxsize=4)
def _response(seconds: float, size: int) -> np.ndarray:
    t = np.arange(size // 2) / RATE
    response = np.random.default_rng(0).standard_normal(len(t)) * 1000 ** (-t / seconds)
    response = np.roll(
        response * np.sqrt(seconds / (response**2).sum()), first := round(_FIRST_REFLECTION * RATE)
    )
    response[:first] = 0
    response[0] = 1
    return np.fft.rfft(response.astype(np.float32), size)
