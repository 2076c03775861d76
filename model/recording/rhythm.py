"""Shape from rhythm: the rounder a solid is, the longer it tumbles and the more often it taps.

A room's tail and its noise hide the quieter taps. So each simulated toss is given the recording's
own tail and noise, and its taps are counted in the same way as the recording's.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
import scipy.fft
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ...stimuli.audio import RATE
from ...stimuli.fall import fall
from ...stimuli.shapes import SHAPES
from ..inference import shares
from ..kept import kept, pool_folder
from .tosses import draw_toss

_BLOCK, _BLOCKS, _LEAD = 128, 1100, 8  # samples in a block, blocks heard, and those before a tap
_RISE, _FAINTEST = 2.5, 1e-4  # of a tap's power: over that just before, and over the greatest
_TOSSES, _MOST_OF_A_SHAPE = 600, 150
_LEVEL_SPREAD = 0.6  # of the logarithm of a tap's power, for a given impulse


def has_rhythm(samples: np.ndarray) -> bool:
    """One strike has none, and so says nothing about the shape."""
    return len(_taps(_heard(samples)[0])) > 1


def shape_probabilities(samples: np.ndarray, shapes: Sequence[str]) -> dict[str, float]:
    if len(shapes) == 1:
        return {shapes[0]: 1.0}
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    heard, noise = _heard(samples)
    count = min(_TOSSES // len(shapes), _MOST_OF_A_SHAPE)
    taps = np.concatenate([_simulated_taps(shape, count) for shape in shapes])
    spectra = scipy.fft.rfft(taps, 2400) * scipy.fft.rfft(_tail(heard, noise), 2400)
    imagined = scipy.fft.irfft(spectra)[:, : len(heard)].clip(0) + noise
    judge = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01)
    judge.fit([*map(_rhythm, imagined)], np.repeat(shapes, count))
    return shares(judge.classes_, judge.predict_proba([_rhythm(heard)])[0])


def _heard(samples: np.ndarray) -> tuple[np.ndarray, float]:
    """The power of each block from just before the first tap, and that of the background."""
    slopes = np.diff(samples)  # they stress the taps, and not the table's boom
    powers = np.square(slopes[: len(slopes) // _BLOCK * _BLOCK], dtype=float)
    powers = powers.reshape(-1, _BLOCK).mean(axis=1)
    powers = (powers / powers.max()).clip(1e-9)
    noise, first = np.quantile(powers, 0.05), np.argmax(powers > 0.02)
    return np.pad(powers, (_LEAD, 0), constant_values=noise)[first:][:_BLOCKS], noise


def _taps(powers: np.ndarray) -> np.ndarray:
    """The blocks at which the power peaks after a jump."""
    before = np.convolve(np.pad(powers, (6, 0), "edge"), np.ones(5) / 5, "valid")[: len(powers)]
    peaks = powers == maximum_filter1d(powers, 5)
    found = peaks & (powers > _RISE * before) & (powers > _FAINTEST * powers.max())
    return np.flatnonzero(found | (powers == powers.max()))


def _tail(powers: np.ndarray, noise: float) -> np.ndarray:
    """How one tap fades. Later taps only add to that, so it is the least after any loud one."""
    sharp, smooth = (np.pad(p, (0, _BLOCKS + 2)) for p in (powers, uniform_filter1d(powers, 5)))
    after = [
        np.r_[sharp[tap : tap + 2], smooth[tap + 4 :][: _BLOCKS - 2] - noise] / powers[tap]
        for tap in _taps(powers)
        if powers[tap] > 0.05 * powers.max()
    ]
    return np.minimum.accumulate(np.min(after, axis=0)).clip(0)


def _rhythm(powers: np.ndarray) -> np.ndarray:
    """How many taps there are, over how long, how they are spaced, and how late the loud come."""
    taps = _taps(powers)
    times, levels = (taps - taps[0]) * _BLOCK / RATE, np.sqrt(powers[taps])
    gaps, span = np.diff(times) if len(taps) > 1 else np.array([0.008]), times[-1] + 0.02
    sizes = len(taps), span, gaps.max(), np.median(gaps), gaps[len(gaps) // 2 :].mean()
    return np.r_[np.log(sizes), np.log(gaps).std(), np.average(times, weights=levels) / span]


@cache
def _simulated_taps(shape: str, count: int) -> np.ndarray:
    """Power [tosses, blocks]. The same tosses serve every recording."""
    file = pool_folder() / f"taps-{shape}-{count}.npz"
    return kept(file, lambda: {"taps": _tossed(shape, count)})["taps"]


def _tossed(shape: str, count: int) -> np.ndarray:
    rng, taps = np.random.default_rng([*SHAPES].index(shape)), np.zeros((count, _BLOCKS))
    for row in taps:
        impacts = fall(draw_toss(shape, "wood", rng))
        blocks = np.rint((impacts.times - impacts.times[0]) * RATE / _BLOCK).astype(int) + _LEAD
        powers = np.square(impacts.impulses).sum(axis=1)
        np.add.at(row, blocks, powers * rng.lognormal(0, _LEVEL_SPREAD, len(powers)))
    return taps / taps.max(axis=1, keepdims=True)
