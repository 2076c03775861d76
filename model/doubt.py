"""Whether a sound is one of impacts at all, and whether an estimate explains it."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..stimuli.audio import RATE
from ..stimuli.bank import solid
from ..stimuli.drop import Drop
from .inference import Inference
from .onsets import impact_starts, loudest_first, noise_level, ringing_stretches
from .ringing.resonances import resonances
from .ringing.ringdown import Stretches, fit_ringdown, point_of
from .ringing.shortlist import Spectrum

_BLOCK = 64  # samples
_SWELL = 8.0  # dB from a dip to a peak
_ATTACK = 4  # blocks
_MOST_UNEXPLAINED = 0.1
_MOST_MISFIT = 0.7
_PUREST = 0.95


def not_impacts(samples: np.ndarray) -> str | None:
    """Why this cannot be something that is struck, if so: such a sound starts at once and fades."""
    if not np.ptp(samples) > 0:
        return "it is silent where the model listens"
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
    held = uniform_filter1d(np.square(np.diff(blocks), dtype=float).mean(axis=1), 31)[
        loud[0] : loud[-1] + 1
    ]
    low, high = np.quantile(held, [0.2, 0.9])
    long = len(held) * _BLOCK > RATE / 5
    if long and high < 1.5 * low and len(impact_starts(padded, noise_level(samples))) <= 2:
        return "it is steady, as noise or a tone is, and does not fade like an impact"
    return None


def checked(result: Inference[Drop], clip: np.ndarray) -> Inference[Drop]:
    """`result`, marked as a poor fit and without its beliefs if it does not explain the clip."""
    drop = result.estimate
    ideal = drop.setting == "ideal" and not drop.reverberation  # else the table or room rings too
    if ideal and _explains(drop, clip):
        return result
    doubted = replace(result, probabilities={}, intervals={})
    if reason := not_impacts(clip):
        return replace(doubted, poor_fit=reason, unknown=tuple(drop.latents()))
    reason = (
        f"it does not ring quite like the best guess, a {drop.size:g} m {drop.material} "
        f"{drop.shape}; try another model, or --recording if the sound is real"
    )
    return replace(doubted, poor_fit=reason) if ideal else result


def _explains(drop: Drop, clip: np.ndarray) -> bool:
    noise, joined = noise_level(clip), resonances(solid(*drop.body))
    bounds = ringing_stretches(clip, noise)
    if not len(usable := loudest_first(clip, bounds)):
        return False
    fit = fit_ringdown(
        joined, point_of(drop), Stretches.of(clip, usable[:5], 1024, noise), 4, False
    )
    # Some mode can fit any one partial exactly, so the others must be there too.
    lowest = joined.frequencies[:1] * np.exp(fit.mean[0])
    misfit = Spectrum(clip, bounds, noise).misfits(joined, lowest)[0][0]
    fits = fit.unexplained < _MOST_UNEXPLAINED and misfit < _MOST_MISFIT and fit.purity < _PUREST
    return bool(fits)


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
