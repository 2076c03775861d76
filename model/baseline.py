"""The baseline: a random forest on ordinary acoustic features, which knows no physics."""

import numpy as np
import scipy.fft

_CEPSTRUM = 13  # coefficients


def acoustic_features(power: np.ndarray) -> np.ndarray:
    """Timing, spectral shape and cepstrum, from the [frames, bands] of `ear.band_power`."""
    power = power.astype(float) / max(power.max(), 1e-30) + 1e-10
    loudness, spectrum = power.sum(axis=1), power.sum(axis=0)
    level = 10 * np.log10(loudness / loudness.max())
    onset = np.argmax(level > -30)
    impacts = np.flatnonzero(np.diff(np.diff(level) > 3, prepend=False))[::2]
    timing = [
        onset,
        len(impacts),
        impacts[1] - impacts[0] if len(impacts) > 1 else 0,
        *(np.mean(level > -below) for below in (10, 20, 40, 60)),
        *_moments(loudness),
    ]
    flatness = np.log(spectrum).mean() - np.log(spectrum.mean())
    roll_off = np.searchsorted(np.cumsum(spectrum), np.array([0.05, 0.5, 0.95]) * spectrum.sum())
    cepstra = scipy.fft.dct(np.log(power[level > -40]), norm="ortho")[:, :_CEPSTRUM]
    shape = [*_moments(spectrum), flatness, spectrum.argmax(), *roll_off]
    return np.concatenate([timing, shape, cepstra.mean(axis=0), cepstra.std(axis=0)])


def classify(known: np.ndarray, labels: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """[clips, options]: probabilities for the features `heard`, learned from those `known`."""
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(class_weight="balanced", random_state=0)
    return forest.fit(known, labels).predict_proba(heard)


def _moments(weights: np.ndarray) -> tuple[float, float]:
    """The centroid of the indices, and their spread about it."""
    places = np.arange(len(weights))
    centre = np.average(places, weights=weights)
    return centre, np.sqrt(np.average((places - centre) ** 2, weights=weights))
