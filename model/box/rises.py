"""What the default model listens for: how loud each band is, and how often it jumps."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from .pool import as_served

# A short window tells apart impacts a few milliseconds apart. Its low side lobes keep a ringing
# bronze ball from hiding the click of a wooden one.
_WINDOW, _HOP = 256, 64  # samples
_TAPER = (np.hanning(_WINDOW + 2)[1:-1] ** 2).astype(np.float32)
_EDGES = np.unique(np.r_[0, np.geomspace(2, 104, 56).round()]).astype(int)  # bins, up to 18 kHz
_FLOOR = np.float32(300 / 2**30)  # in each bin; 17 dB above the noise of 16 bits
_QUANTILES = (0.25, 0.5, 0.75, 0.9, 0.97)
# Rises in the natural logarithm of power: within one band, and on average over all.
_BAND_RISES, _ONSET_RISES = (1, 3), (0.25, 0.4, 0.7, 1, 1.5, 2, 3, 4, 6)


def rise_statistics(samples: np.ndarray) -> np.ndarray:
    """A vector that depends on what strikes and how often, and little on when."""
    spectra = scipy.fft.rfft(sliding_window_view(as_served(samples), _WINDOW)[::_HOP] * _TAPER)
    powers = np.add.reduceat(spectra.real**2 + spectra.imag**2, _EDGES, axis=1)[:, :-1]
    powers += _FLOOR * np.diff(_EDGES).astype(np.float32)
    levels = np.log(powers)
    rises = (levels[4:] - np.maximum(levels[:-4], levels[1:-3])).clip(0)
    overall = rises.mean(axis=1)
    onsets = overall[overall >= sliding_window_view(np.pad(overall, 2), 5).max(axis=1)]
    # The square root gives a count about the same spread however large it is.
    return np.r_[
        np.quantile(levels[::2], _QUANTILES, axis=0).ravel(),
        np.log(powers.mean(axis=0)),
        np.sqrt([(rises > least).mean(axis=0) for least in _BAND_RISES]).ravel(),
        np.sqrt([(onsets > least).sum() for least in _ONSET_RISES]),
    ]
