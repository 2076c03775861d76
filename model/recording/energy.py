"""The paper's way to compare real sounds: energy over time, and the earth mover's distance."""

import numpy as np

from ...stimuli.audio import RATE
from ...stimuli.render import CLIP_LENGTH

WINDOW, HOP = 2000, 500  # samples


def from_first_impact(samples: np.ndarray) -> np.ndarray:
    """3 s from one window before the first loud sound."""
    level = np.abs(np.diff(samples))
    start = int(np.argmax(level > 0.15 * level.max()))
    return np.pad(samples, (WINDOW, CLIP_LENGTH))[start:][:CLIP_LENGTH]


def temporal_energy(samples: np.ndarray) -> np.ndarray:
    """The share of the energy in each frame of the spectrogram, above the background.

    By Parseval's theorem that needs no Fourier transform.
    """
    blocks = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    energies = np.convolve(blocks.var(axis=1, dtype=float), np.ones(WINDOW // HOP), "valid")
    background = np.quantile(energies[energies > 0], 0.05) if energies.any() else 0
    energies = (energies - min(2 * background, energies.max() / 100)).clip(0) + 1e-30
    return energies / energies.sum()


def earth_movers_distance(first: np.ndarray, second: np.ndarray) -> float:
    """How far one distribution of energy must be moved to become the other, in seconds."""
    return float(np.abs(np.cumsum(first - second)).sum() * HOP / RATE)
