"""Material from a recording: how fast each part of the spectrum fades after the loudest impact."""

from pathlib import Path

import numpy as np
import scipy.fft
from scipy.special import softmax

from ...stimuli.audio import RATE
from ...stimuli.materials import PAPER_MATERIALS
from ..inference import shares
from ..networks.spectral import forward
from ..weights import read_weights

_BANDS = np.geomspace(150, 14_000, 17)  # edges, Hz
# Start and length of each frame after the impact, in samples.
_FRAMES = (
    (-256, 512),
    (0, 512),
    (256, 1024),
    (768, 2048),
    (2048, 2048),
    (3584, 4096),
    (7168, 4096),
    (12_288, 8192),
    (22_000, 8192),
)
_DEPTH = 1e-6  # of the strongest band


def material_features(samples: np.ndarray) -> np.ndarray:
    """For each frame and band, its level and how far its strongest partial stands out."""
    padded = np.pad(samples - samples.mean(), (1024, sum(_FRAMES[-1])))
    level = np.abs(np.diff(padded))
    peak = int(level.argmax())
    impact = peak - 400 + int(np.argmax(level[peak - 400 : peak + 1] > 0.3 * level[peak]))
    means, tops = [], []
    for start, length in _FRAMES:
        frame = padded[impact + start :][:length] * np.hanning(length)
        size = max(length, 2048)
        powers = np.abs(scipy.fft.rfft(frame, size)) ** 2 / length
        bins = np.rint(_BANDS * size / RATE).astype(int)
        means.append(np.add.reduceat(powers, bins)[:-1] / np.diff(bins))
        tops.append(np.maximum.reduceat(powers, bins)[:-1])
    floor = _DEPTH * np.max(means) + 1e-30
    levels, peaked = np.log10(np.array([means, tops]) / floor + 1)
    return np.r_[levels.ravel() / 3 - 1, (peaked - levels).ravel()].astype(np.float32)


def material_probabilities(samples: np.ndarray, file: Path) -> dict[str, float]:
    weights = read_weights(file)[0]
    return shares(list(PAPER_MATERIALS), softmax(forward(weights, material_features(samples))))
