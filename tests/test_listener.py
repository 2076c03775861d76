"""The ear, and the listener that is fitted to participants."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from clonk.analysis.answers import Answers
from clonk.analysis.hearing import Hearing
from clonk.analysis.listeners import fit_listener
from clonk.model import baseline, ear, listener

TIME = np.arange(ear.LENGTH) / 44_100


def pips(frequency, *starts):
    envelope = sum(np.exp(-(((TIME - start) / 0.005) ** 2)) for start in starts)
    return envelope * np.sin(2 * np.pi * frequency * TIME)


def heard(samples):
    return ear.cues(ear.band_power(samples))


def test_a_blunter_ear_hears_less_of_a_change_in_pitch_or_in_rhythm():
    first = heard(pips(1000, 0.5, 0.55))
    pitch = np.linalg.norm(first - heard(pips(1200, 0.5, 0.55)), axis=2)[:, 0]
    rhythm = np.linalg.norm(first - heard(pips(1000, 0.49, 0.56)), axis=2)[0]
    assert pitch[0] > 3 * pitch[-1]
    assert rhythm[0] > 3 * rhythm[-1]


def test_gain_is_not_heard_and_silence_or_a_short_file_is_no_trouble():
    sound = pips(1000, 0.5)
    assert heard(sound / 8) == pytest.approx(heard(sound), abs=0.01)
    for samples in (np.zeros(10), sound[22_000:22_100], np.tile(sound, 2)):
        assert np.isfinite(heard(samples)).all()
        assert np.isfinite(baseline.acoustic_features(ear.band_power(samples))).all()


def test_on_one_cue_the_listener_follows_signal_detection_theory():
    rng, labels = np.random.default_rng(0), np.arange(20_000) % 2
    known = (20 * labels + rng.normal(0, 3, len(labels))).reshape(-1, 1, 1, 1)
    levels = np.array([4.0, 8, 10, 13, 18])
    found = listener.answer_probabilities(known, labels, levels.reshape(-1, 1, 1, 1))[0, 0]
    for noise, by_sweeps in zip(listener.NOISES, found, strict=True):
        for sweeps, probabilities in zip(listener.SWEEPS, by_sweeps, strict=True):
            # The criterion lies midway between two means of `sweeps` imagined clips.
            exact = norm.cdf((levels - 10) / np.sqrt(noise**2 + 3**2 / sweeps / 2))
            assert probabilities[:, 1] == pytest.approx(exact, abs=0.05)


def test_the_fit_recovers_known_limits_and_never_sees_the_clip_that_it_answers():
    rng, labels = np.random.default_rng(2000), np.arange(360) % 3
    cues = rng.normal(0, 6, (360, 4, 4, 5)) + rng.normal(0, 5, (3, 4, 4, 5))[labels]
    found = listener.answer_probabilities(cues[:300], labels[:300], cues[300:])
    hearings = {"t": Hearing(found.reshape(-1, 60, 3), np.zeros(0), 300)}
    observer, item = np.divmod(np.arange(400 * 60), 60)
    shares = 0.8 * found[1, 2, 2, 1] + 0.2 / 3
    responses = (rng.random((len(item), 1)) > shares.cumsum(axis=1)[item, :2]).sum(axis=1)

    def fit(responses):
        people = {"t": Answers(3, labels[300:], 400, observer, item, responses)}
        return fit_listener(hearings, {"t": pd.Index([*map(str, range(60))])}, people)

    held_out, limits = fit(responses)
    assert [limit["value"] for limit in limits.values()] == [3, 160, 4, 3, 0.2]
    contrary = np.where(item == 7, shares[7].argmin(), responses)
    assert np.array_equal(fit(contrary)[0]["t"][7], held_out["t"][7])
