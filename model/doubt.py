"""Whether a sound is one of impacts at all, and whether an estimate explains it."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..stimuli.audio import RATE
from ..stimuli.bank import solid
from ..stimuli.drop import Drop
from .onsets import impact_starts, loudest_first, noise_level, ringing_stretches
from .ringing.resonances import resonances
from .ringing.ringdown import Stretches, fit_ringdown, point_of
from .ringing.shortlist import Spectrum

_BLOCK = 64  # samples
_SWELL = 8.0  # dB from a dip to a peak
_ATTACK = 4  # blocks
_MOST_UNEXPLAINED = 0.1
_MOST_MISFIT = 0.7


def not_impacts(samples: np.ndarray) -> str | None:
    """Why this cannot be something that is struck, if so: such a sound starts at once and fades."""
    padded = np.pad(samples - samples.mean(), (16 * _BLOCK, -len(samples) % _BLOCK))
    blocks = padded.reshape(-1, _BLOCK)
    peaks = np.abs(blocks).max(axis=1)
    powers = uniform_filter1d(np.square(blocks, dtype=float).mean(axis=1), 15, mode="nearest")
    levels = 10 * np.log10(powers / powers.max() + 1e-9)

    sudden, total = 0.0, 1e-30
    for dip, top in _swells(levels.tolist()):
        rising = peaks[dip : top + 8]
        above = np.maximum.accumulate(rising) / rising.max()
        jump = (above[_ATTACK:] - above[:-_ATTACK]).max(initial=0)
        sudden, total = sudden + powers[top] * (jump > 0.55), total + powers[top]
    if sudden < 0.3 * total:
        return "it swells slowly, as speech or music does, and has no clear impact"
    # Up to the end of the sound and not of the file, since a tone may be switched off. Differences
    # stress the high partials, which fade even where the lowest rings on.
    loud = np.flatnonzero(levels > -12)
    held = uniform_filter1d(np.diff(blocks).var(axis=1, dtype=float), 31)[loud[0] : loud[-1] + 1]
    low, high = np.quantile(held, [0.2, 0.9])
    long = len(held) * _BLOCK > RATE / 5
    if long and high < 1.5 * low and len(impact_starts(padded, noise_level(samples))) <= 2:
        return "it is steady, as noise or a tone is, and does not fade like an impact"
    return None


def poor_fit(clip: np.ndarray, drop: Drop) -> str | None:
    """Why `drop` does not explain the clip, if it does not."""
    if drop.setting != "ideal" or drop.reverberation:  # the table and the room ring too
        return not_impacts(clip)
    noise = noise_level(clip)
    bounds = ringing_stretches(clip, noise)
    usable, joined, point = (
        loudest_first(clip, bounds),
        resonances(solid(*drop.body)),
        point_of(drop),
    )
    if len(usable):
        fit = fit_ringdown(joined, point, Stretches.of(clip, usable[:5], 1024, noise), 4, False)
        lowest = joined.frequencies[:1] * np.exp(fit.mean[0])
        misfit = Spectrum(clip, bounds, noise).misfits(joined, lowest)[0][0]
        if fit.unexplained < _MOST_UNEXPLAINED and misfit < _MOST_MISFIT:
            return None
    return not_impacts(clip) or (
        f"it does not ring like the best guess, a {drop.size:g} m {drop.shape}; "
        "for real sound, use --recording"
    )


def _swells(levels: list[float]) -> list[tuple[int, int]]:
    """Where each rise of the level begins, and where it peaks."""
    swells, dip, top = [], 0, 0
    for index, level in enumerate([*levels, -np.inf]):
        risen = levels[top] - levels[dip] > _SWELL
        if risen and level < levels[top] - _SWELL / 2:
            swells.append((dip, top))
            dip = top = index
        elif not risen and level <= levels[dip]:
            dip = top = index
        elif level > levels[top]:
            top = index
    return swells
