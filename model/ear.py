"""What reaches a listener whose resolution in frequency and time is limited."""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from ..stimuli.audio import RATE

BANDWIDTHS = (1, 3, 9, 27)  # of an auditory filter, in ERB; a healthy ear has about 1
WINDOWS = (10, 40, 160, 640)  # over which loudness is summed, in ms
LENGTH = 3 * RATE  # samples that are listened to

_FRAME, _HOP = 1024, 256
_BANDS = 40
_RANGE = 50, 16_000  # Hz
_FLOOR = 1e-6  # of the loudest moment in any band; anything fainter is not heard
_MOMENTS = np.geomspace(0.05, 2.9, 72)  # s; like people's, this clock is finer for short times
_RISES = np.unique(np.geomspace(1, 100, 20).astype(int))  # ranks
_RHYTHMS = np.unique(np.geomspace(1, 200, 24).astype(int))  # cycles in the clip


def band_power(samples: np.ndarray) -> np.ndarray:
    """[frames, bands], in bands about one ERB apart that do not overlap."""
    clip = np.zeros(LENGTH + _FRAME, np.float32)
    clip[_FRAME // 2 :][: min(len(samples), LENGTH)] = samples[:LENGTH]
    frames = sliding_window_view(clip, _FRAME)[::_HOP] * np.hanning(_FRAME).astype(np.float32)
    spectra = scipy.fft.rfft(frames)
    return (spectra.real**2 + spectra.imag**2) @ _bands()


def cues(power: np.ndarray) -> np.ndarray:
    """[bandwidths, windows, cues], in dB, from the result of `band_power`.

    For each band: its highest level, and its mean level, which tells how long it rings. The
    spectrum again from its lowest partial up, and the steps between its bands by size. The
    loudness at some moments, its rises by size, and the strength of its rhythms.
    """
    in_time = _blurs_in_time() @ power
    heard = in_time @ _blurs_in_frequency()[:, None]
    heard /= np.maximum(heard.max(axis=(2, 3), keepdims=True), np.float32(1e-30))
    level, loudness = _decibels(heard), _decibels(heard.mean(axis=3))
    spectrum = level.max(axis=2)
    lowest = np.argmax(spectrum > -20, axis=2, keepdims=True)
    upward = np.take_along_axis(spectrum, np.minimum(lowest + np.arange(20), _BANDS - 1), axis=2)
    rhythms = np.abs(scipy.fft.rfft(loudness, norm="forward")) ** 2
    parts = [
        spectrum,
        level.mean(axis=2),
        upward,
        np.sort(np.diff(spectrum, 2))[..., ::2],
        loudness[..., np.rint(_MOMENTS * RATE / _HOP).astype(int)],
        np.sort(loudness[..., 3:] - loudness[..., :-3])[..., -_RISES],
        _decibels(np.add.reduceat(rhythms, _RHYTHMS, axis=2) + np.float32(0.01)),
    ]
    return np.concatenate(parts, axis=2)


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + np.float32(_FLOOR))


def _erb(frequency: np.ndarray | float) -> np.ndarray:
    return 9.265 * np.log1p(np.divide(frequency, 228.8455))


def _centres() -> np.ndarray:
    return np.linspace(_erb(_RANGE[0]), _erb(_RANGE[1]), _BANDS)


@cache
def _bands() -> np.ndarray:
    apart = _erb(np.fft.rfftfreq(_FRAME, 1 / RATE))[:, None] - _centres()
    return np.maximum(1 - np.abs(apart) / np.diff(_centres())[0], 0).astype(np.float32)


@cache
def _blurs_in_frequency() -> np.ndarray:
    return _blurs(_centres(), BANDWIDTHS)


@cache
def _blurs_in_time() -> np.ndarray:
    return _blurs(np.arange(LENGTH // _HOP + 1) * 1000 * _HOP / RATE, WINDOWS)


def _blurs(places: np.ndarray, widths: tuple[int, ...]) -> np.ndarray:
    """[widths, places, places]: Gaussian windows with the area of a rectangle of each width."""
    apart = (places[:, None] - places) / np.array(widths)[:, None, None]
    # Without the cut, the far tails are denormal numbers, which are slow to multiply.
    return np.where(np.abs(apart) < 3, np.exp(-np.pi * apart**2), 0).astype(np.float32)
