"""A listener with human limits: ideal in its reasoning, but not in its ear or its patience.

It hears the `ear.cues` of a clip through internal noise, and weighs them as is best given that
noise, by linear discriminants learned from other clips. In each sweep it imagines one clip of
every option. It answers with the option whose imagined clips are on average nearest to what it
heard, unless it lapses and guesses.
"""

from dataclasses import dataclass

import numpy as np

from .ear import BANDWIDTHS, WINDOWS

NOISES = (1, 2, 4, 8, 16, 32)  # SD of the internal noise on each cue, dB
SWEEPS = (1, 3, 10, 30)
LAPSES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)  # the share of answers that are guesses
LIMITS = {
    "bandwidth_erb": BANDWIDTHS,
    "window_ms": WINDOWS,
    "noise_db": NOISES,
    "sweeps": SWEEPS,
    "lapse_rate": LAPSES,
}

_MOST_AXES = 6
_TRIALS = 512  # that are played out to find the probabilities for a clip


@dataclass(frozen=True, eq=False)
class Judge:
    """What a listener knows of a task, along the axes that best tell its options apart."""

    axes: np.ndarray  # [cues, axes]
    means: np.ndarray  # [options, axes]
    scatter: np.ndarray  # [axes, axes]: the covariance of an option's clips
    noise: float  # dB

    def probabilities(self, cues: np.ndarray, sweeps: int, draws: np.ndarray) -> np.ndarray:
        """[clips, options], from standard normal `draws` of [1 + options, trials, axes]."""
        internal = draws[0] @ _root(self.noise**2 * self.axes.T @ self.axes)
        imagined = self.means[:, None] + draws[1:] @ _root(self.scatter / sweeps)
        offsets = (imagined - internal).astype(np.float32)
        heard = (cues @ self.axes).astype(np.float32)
        nearness = heard @ offsets.transpose(0, 2, 1) - np.vecdot(offsets, offsets)[:, None] / 2
        wins = np.count_nonzero(nearness == nearness.max(axis=0), axis=2).T
        return wins / wins.sum(axis=1, keepdims=True)


def judges(cues: np.ndarray, labels: np.ndarray) -> list[Judge]:
    """One for each of `NOISES`, from [clips, cues] and the clips' options, numbered from 0."""
    cues = cues.astype(float)
    means = np.array([cues[labels == option].mean(axis=0) for option in range(labels.max() + 1)])
    within = cues - means[labels]
    variances, basis = np.linalg.eigh(within.T @ within / (len(cues) - len(means)))
    found = []
    for noise in NOISES:
        whitening = basis / np.sqrt(variances + noise**2)
        apart = np.linalg.svd((means - means.mean(axis=0)) @ whitening, full_matrices=False).Vh
        axes = whitening @ apart[: min(len(means) - 1, _MOST_AXES)].T
        axes *= np.where((means[0] - means.mean(axis=0)) @ axes < 0, -1, 1)  # LAPACK's sign is free
        along = within @ axes
        found.append(Judge(axes, means @ axes, along.T @ along / (len(cues) - len(means)), noise))
    return found


def answer_probabilities(known: np.ndarray, labels: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """[bandwidths, windows, noises, sweeps, clips, options], before any lapse.

    `known` and `heard` are the cues of the clips that it learns from and of those that it judges.
    """
    options = labels.max() + 1
    half = np.random.default_rng(0).standard_normal(
        (1 + options, _TRIALS // 2, min(options - 1, _MOST_AXES))
    )
    draws = np.concatenate([half, -half], axis=1)
    draws /= draws.std(axis=1, keepdims=True)
    found = np.zeros((*known.shape[1:3], len(NOISES), len(SWEEPS), len(heard), options), np.float32)
    for ear in np.ndindex(known.shape[1:3]):
        for noise, judge in enumerate(judges(known[:, *ear], labels)):
            found[*ear, noise] = [judge.probabilities(heard[:, *ear], n, draws) for n in SWEEPS]
    return found


def _root(covariance: np.ndarray) -> np.ndarray:
    variances, basis = np.linalg.eigh(covariance)
    return basis * np.sqrt(np.maximum(variances, 0)) @ basis.T
