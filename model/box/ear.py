"""Learning what to listen for from single balls alone, by laying their sounds over each other."""

import io

import numpy as np

from ...stimuli.audio import RATE
from ...stimuli.box.shake import BALL_MATERIALS, MOST_BALLS, Conditions, Materials
from ...stimuli.box.sound import heard, pressure
from ...stimuli.parallel import Progress
from .pool import hypotheses, simulated
from .rises import rise_statistics

SINGLES = 40  # sounds of each material
_OVERLAYS = 12  # for each hypothesis
_DIRECTIONS = 12
_SHRINKAGE = 0.02
_CODECS = ("MP3", "OGG", "MP3", "OGG")
_DAMAGE_WEIGHT = 0.5
# Lone balls of like restitution bounce in step, so each is moved in time and varied in level.
_LONGEST_SHIFT, _GAIN_SPREAD = 8000, 0.15  # samples; of the natural logarithm


def learn_ear(
    conditions: Conditions, jobs: int | None, progress: Progress
) -> dict[str, np.ndarray]:
    """`weights` [statistics, directions], and under each number of balls its weighted overlays.

    The directions are Fisher's: those in which sets of balls differ most, for how much the sounds
    of one set differ among themselves and are changed by lossy compression.
    """
    sounds = simulated(conditions, 1, SINGLES, pressure, jobs, progress)
    singles, rng = dict(zip(BALL_MATERIALS, sounds, strict=True)), np.random.default_rng(0)

    def overlay(materials: Materials) -> np.ndarray:
        total = np.zeros(sounds.shape[2], np.float32)
        for name in materials:
            shift = rng.integers(_LONGEST_SHIFT) if len(materials) > 1 else 0
            sound = singles[name][rng.integers(SINGLES), shift:]
            total[: len(sound)] += sound * rng.lognormal(0, _GAIN_SPREAD)
        return heard(total, conditions)

    sets = [materials for balls in range(1, MOST_BALLS + 1) for materials in hypotheses(balls)]
    rows, damage = [], []
    for materials in sets:
        clips = [overlay(materials) for _ in range(_OVERLAYS)]
        rows.append([rise_statistics(clip) for clip in clips])
        for clip, clean, codec in zip(clips, rows[-1], _CODECS, strict=False):
            damage.append(rise_statistics(_compressed(clip, codec, rng)) - clean)
        progress("Overlaying single balls", len(rows), len(sets))
    statistics, counts = np.array(rows), np.array([len(materials) for materials in sets])
    weights = _fisher(statistics, np.array(damage))
    overlays = {str(balls): statistics[counts == balls] @ weights for balls in set(counts)}
    return {"weights": weights} | overlays


def _compressed(clip: np.ndarray, codec: str, rng: np.random.Generator) -> np.ndarray:
    import soundfile

    file = io.BytesIO()
    soundfile.write(file, clip, RATE, format=codec, compression_level=rng.uniform(0.2, 0.8))
    file.seek(0)
    return soundfile.read(file, dtype="float32")[0]


def _fisher(statistics: np.ndarray, damage: np.ndarray) -> np.ndarray:
    means = statistics.mean(axis=1)
    within = np.cov((statistics - means[:, None]).reshape(-1, means.shape[1]), rowvar=False)
    within += _DAMAGE_WEIGHT * damage.T @ damage / len(damage)
    within += np.diag(_SHRINKAGE * within.diagonal() + 1e-5)
    whiten = np.linalg.inv(np.linalg.cholesky(within)).T
    directions = np.linalg.svd((means - means.mean(axis=0)) @ whiten, full_matrices=False).Vh
    return whiten @ directions[:_DIRECTIONS].T
