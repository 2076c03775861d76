"""The compact network: a perceptron on spectra of the whole clip and of its impacts' tails."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import scipy.fft

from ...stimuli.audio import PEAK, RATE
from ..features import band_powers
from ..onsets import ROUNDING, ringing_stretches

_LONG_TERM = np.geomspace(130, 20_000, 801)  # band edges, Hz
_SHORT_TERM = np.geomspace(200, 20_000, 128)  # Hz
# Heavy damping blurs resonances together. A window that opens slowly after an impact leaves only
# the slowest few, and each length suits one rate of decay.
_WINDOWS = (96, 256, 768, 2048)  # samples
_IMPACTS = 6
_AFTER_FIRST = np.unique(np.geomspace(8, 16_384, 24).astype(int)) - 8  # block edges, samples


def spectral_features(clip: np.ndarray) -> np.ndarray:
    """About 1,450 numbers of order one, from 3 s that are not silent."""
    # The network learns on 16-bit clips at the standard level, whose floor is part of the picture.
    clip = np.rint(clip * np.float32(PEAK * 2**15 / (np.abs(clip).max() or 1))) / np.float32(
        PEAK * 2**15
    )
    starts, ends = ringing_stretches(clip, ROUNDING).T
    padded = np.r_[clip, np.zeros(_AFTER_FIRST[-1], np.float32)]

    spectra = [band_powers(clip, _LONG_TERM)]
    for length in _WINDOWS:
        # The first impacts are the loudest. Those that the next one cuts short come last.
        room = np.append(np.diff(starts), len(clip))
        chosen = starts[np.argsort(room < length, kind="stable")[:_IMPACTS]]
        frames = padded[chosen[:, None] + np.arange(length)] * _window(length)
        powers = np.abs(scipy.fft.rfft(frames, 4096)) ** 2
        power = (powers / np.sqrt(powers.sum(axis=1, keepdims=True) + 1e-12)).sum(axis=0)
        spectra.append(np.interp(_SHORT_TERM, scipy.fft.rfftfreq(4096, 1 / RATE), power))

    after = padded[starts[0] : starts[0] + _AFTER_FIRST[-1]] ** 2
    envelopes = (
        np.add.reduceat(after, _AFTER_FIRST[:-1]) / np.diff(_AFTER_FIRST),
        (clip.reshape(90, -1) ** 2).mean(axis=1),
    )
    fall = max(starts[0] / RATE, 0.01)
    gaps = np.r_[np.diff(starts) / RATE / fall, np.zeros(8)][:8]
    timing = [np.clip(10 * (fall - 0.5), -3, 3), *np.minimum(gaps, 3), np.log(len(starts)) - 2]
    lengths = np.log(np.r_[ends - starts, np.full(3, 64)][:3].clip(16)) / 2 - 3
    levels = [_level(values) for values in (*spectra, *envelopes)]
    return np.concatenate([*levels, timing, lengths]).astype(np.float32)


def forward(weights: Mapping[str, Any], features: Any, hidden: bool = False) -> Any:
    """The outputs, or the last `hidden` layer.

    It works on NumPy arrays and PyTorch tensors alike, so that listening needs no PyTorch.
    """
    values = (features - weights["mean"]) * weights["scale"]
    for layer in range(len(weights) // 2 - 1 - hidden):
        values = (values.clip(min=0) if layer else values) @ weights[f"weight{layer}"].T + weights[
            f"bias{layer}"
        ]
    return values.clip(min=0) if hidden else values


def _level(powers: np.ndarray) -> np.ndarray:
    return np.log10(powers / (powers.max() + 1e-30) + 1e-9) / 3 + 1


@cache
def _window(length: int) -> np.ndarray:
    return np.hanning(length).astype(np.float32) ** 1.5
