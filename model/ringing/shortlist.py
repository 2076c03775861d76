"""A quick scan for solids whose resonances resemble a clip's long-term spectrum.

On a logarithmic axis of frequency another modulus only slides the spectrum, so one template for
each shape and degree of damping serves every modulus.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter1d

from ...stimuli.audio import RATE
from ..features import band_powers
from ..onsets import loudest_first
from .resonances import Resonances

STEP = 0.004  # of the natural logarithm of frequency, from band to band
_EDGES = 100 * np.exp(STEP * np.arange(1325))  # Hz, up to 20 kHz
_RATIOS = np.geomspace(0.0008, 0.15, 10)  # the lowest mode's damping ratio, from alpha alone
_NEPERS = np.geomspace(0.01, 20, 60)  # by which the lowest mode has decayed
_SHORT = 2500  # samples; beta has no part in so fast a decay
_OUT_OF_STEP = 0.15  # added to the misfit of a template whose damping is not the one heard
_BLUR = 1.5  # bands
_DEPTH = 1e-5  # of the peak; weaker parts of a spectrum are not compared


class Spectrum:
    """A clip's long-term spectrum, from the stretches in which it rings above the noise."""

    def __init__(self, clip: np.ndarray, stretches: np.ndarray, noise: float) -> None:
        gate = np.zeros(len(clip), np.float32)
        for start, end in stretches:
            gate[max(start - 32, 0) : end + 32] = 1
        powers = gaussian_filter1d(band_powers(clip * gate, _EDGES), _BLUR)
        background = noise**2 * gate.sum()
        floor = max(2 * background, _DEPTH * powers.max())
        # The lowest mode has outlasted the longest stretch, which bounds its rate of decay.
        self._fastest = 10 * RATE / max(np.diff(stretches).max(), 1)
        self._fading = _fading(clip, stretches, noise)
        self._levels = np.log(np.maximum(powers, background) / floor + 1).astype(np.float32)

    def misfits(self, solid: Resonances, lowest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each `lowest` angular frequency, the least misfit and the alpha that gives it.

        A misfit is the share of the variance in level, over the bands, that is left unexplained.
        """
        bands = np.log(lowest / (2 * np.pi * _EDGES[0])) / STEP - 0.5
        offsets = np.clip(len(_EDGES) - np.rint(bands).astype(int), 0, len(_EDGES) + 1)
        misfits = _misfits(self._levels, _templates(solid), offsets) / (self._levels.var() + 1e-9)
        if self._fading is None:
            ratios = np.minimum(_RATIOS[misfits.argmin(axis=0)], self._fastest / lowest)
            return misfits.min(axis=0), 2 * ratios / lowest
        # Where an impact dies away before the next, its length shows the damping far better.
        seconds, share = self._fading
        squares = (solid.frequencies / solid.frequencies[0]) ** 2
        energies = solid.powers / squares
        left = np.exp(-2 * np.outer(_NEPERS, squares)) @ energies / energies.sum()
        ratios = np.interp(-np.log(share), -np.log(left), _NEPERS) / seconds / lowest
        apart = np.abs(np.log(_RATIOS[:, None] / ratios.clip(_RATIOS[0], _RATIOS[-1])))
        return (misfits + _OUT_OF_STEP * (apart > 0.6)).min(axis=0), 2 * ratios / lowest


def _fading(clip: np.ndarray, stretches: np.ndarray, noise: float) -> tuple[float, float] | None:
    """How long a short impact takes to fall to a small share of its energy, and that share."""
    found = []
    for start, end in loudest_first(clip, stretches)[:5]:
        squares = np.square(clip[start:end], dtype=float)
        if end - start < _SHORT and squares[-32:].mean() < 4 * noise**2:
            left = np.cumsum(squares[::-1] - noise**2)[::-1]
            share = min(max(1e-4, 300 * noise**2 / squares.sum()), 0.1)
            found.append((max(int(np.argmax(left < share * left[0])), 1) / RATE, share))
    if not found:
        return None
    seconds, share = np.exp(np.log(found).mean(axis=0))
    return seconds, share


@lru_cache(maxsize=64)
def _templates(solid: Resonances) -> np.ndarray:
    """Log power [damping ratios, bands], with the lowest resonance in the middle band."""

    def rows() -> Iterator[np.ndarray]:
        heard = np.exp(STEP * np.arange(-len(_EDGES), len(_EDGES) + 1))[:, None]
        natural = solid.frequencies / solid.frequencies[0]
        for ratio in _RATIOS:
            decay = ratio * natural**2 + 0.001
            rings = decay < natural
            damped = np.sqrt(natural[rings] ** 2 - decay[rings] ** 2)
            # A line narrower than a band keeps its energy, and takes the band's width.
            width = np.maximum(decay[rings], STEP * damped / 2)
            lines = 1 / ((heard - damped) ** 2 + width**2) + 1 / ((heard + damped) ** 2 + width**2)
            near = np.abs(heard - damped) < 3 * width
            lines *= np.where(near, width / decay[rings], 1)
            yield gaussian_filter1d(lines @ solid.powers[rings], _BLUR)

    return np.log(np.array(list(rows()), np.float32))


@njit(cache=True, fastmath=True)
def _misfits(levels: np.ndarray, templates: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The mean squared difference in level [templates, offsets], each at its best gain."""
    result = np.empty((len(templates), len(offsets)))
    above = np.maximum(levels - np.float32(1), np.float32(0)) ** 2
    above /= above.sum() + np.float32(1e-9)
    floor = levels.min()
    for row in range(len(templates)):
        for column, offset in enumerate(offsets):
            template = templates[row, offset : offset + len(levels)]
            gain = np.float32(0)
            for band in range(len(levels)):
                gain += above[band] * (levels[band] - template[band])
            total = squares = np.float32(0)
            for band in range(len(levels)):
                gap = levels[band] - max(template[band] + gain, floor)
                total += gap
                squares += gap * gap
            result[row, column] = squares / len(levels) - (total / len(levels)) ** 2
    return result
