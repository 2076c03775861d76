"""VGGish's input (Hershey et al. 2017): patches of a log mel spectrogram."""

from functools import cache

import numpy as np
import scipy.fft
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from ...stimuli.audio import RATE

FRAMES, BANDS = 96, 64  # of a patch
_RATE = 16_000  # Hz
_WINDOW, _HOP, _FFT_LENGTH = 400, 160, 512  # samples


def log_mel_patches(samples: np.ndarray) -> np.ndarray:
    """[patches, frames, bands], one for each whole 0.96 s."""
    frames = sliding_window_view(soxr.resample(samples, RATE, _RATE), _WINDOW)[::_HOP]
    magnitudes = np.abs(scipy.fft.rfft(frames * np.hanning(_WINDOW + 1)[:-1], _FFT_LENGTH))
    levels = np.log(magnitudes @ _triangles() + 0.01).astype(np.float32)
    return levels[: len(levels) - len(levels) % FRAMES].reshape(-1, FRAMES, BANDS)


@cache
def _triangles() -> np.ndarray:
    """[bins, bands], evenly spaced on HTK's mel scale from 125 to 7,500 Hz."""
    mels = np.log1p(scipy.fft.rfftfreq(_FFT_LENGTH, 1 / _RATE) / 700)
    edges, step = np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), BANDS + 2, retstep=True)
    return (1 - np.abs(mels[:, None] - edges[1:-1]) / step).clip(0)
