"""The modal listener and its parts."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.stats
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clonk.model.infer import infer, infer_files
from clonk.model.inference import Inference
from clonk.model.modal import Modal
from clonk.model.onsets import impact_starts, noise_level
from clonk.model.ringing.landings import first_impacts
from clonk.model.ringing.resonances import Resonances
from clonk.model.ringing.ringdown import Stretches, fit_ringdown
from clonk.model.verdict import as_line, as_record
from clonk.stimuli.audio import RATE
from clonk.stimuli.bank import solid
from clonk.stimuli.fall import fall
from clonk.stimuli.prior import PAPER, choose_drop
from clonk.stimuli.render import render
from clonk.stimuli.shapes import SHAPES

SECONDS = np.arange(2 * RATE) / RATE
PAUSE = np.zeros(RATE // 2)


def rounded(samples):
    return np.rint(samples * 2**15) / 2**15


def vowels():
    """A glottal buzz through two formants, in four syllables."""
    phase = 2 * np.pi * np.cumsum(120 + 25 * np.sin(5 * SECONDS)) / RATE
    gains = {
        k: np.exp(-(((120 * k - 700) / 200) ** 2)) + np.exp(-(((120 * k - 1300) / 300) ** 2))
        for k in range(1, 20)
    }
    return sum(gain * np.sin(k * phase) for k, gain in gains.items()) * np.sin(6.28 * SECONDS) ** 2


NOT_DROPS = {
    "silence": PAUSE,
    "offset": PAUSE + 0.1,
    "speech": vowels(),
    "tone": np.r_[PAUSE, np.sin(2765 * SECONDS), PAUSE],
    "noise": np.random.default_rng(0).standard_normal(RATE),
    "ding": np.r_[PAUSE, np.sin(9000 * SECONDS) * np.exp(-5 * SECONDS)],
    "string": np.r_[PAUSE, sum(np.sin(1382 * k * SECONDS) / k for k in range(1, 12)) / 20**SECONDS],
    "click": np.r_[PAUSE, 1, PAUSE],
    "three samples": np.array([0.1, -0.3, 0.2]),
    "late": np.r_[np.zeros(4 * RATE), np.sin(9000 * SECONDS)],
}


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_every_impact_that_is_found_is_a_real_one(seed):
    drop = choose_drop(seed)
    samples = rounded(render(drop)).astype(np.float32)
    true = np.rint(fall(drop).times * RATE)
    found = impact_starts(samples, noise_level(samples))
    assert abs(found[0] - true[0]) <= 5
    assert np.abs(found[:, None] - true).min(axis=1).max() <= 20


@pytest.mark.parametrize("shape", ["cube", "tetrahedron", "sphere", "teardrop"])
def test_the_first_impact_is_bullets(shape):
    errors = []
    for seed in range(15):
        drop = choose_drop(seed, shape=shape)
        true, frames = fall(drop), Rotation.from_quat([drop.rotation]).as_matrix()
        found = first_impacts(solid(shape), drop.size, frames, np.array([10, 0, 1.6]))
        expected = true.impulses[0] / (9.81 * true.times[0] * (1 + drop.restitution))
        errors.append(np.linalg.norm(found.impulses[0] - expected) / np.linalg.norm(expected))
        assert found.listeners[0] == pytest.approx(true.listeners[0], abs=0.03)
    assert np.median(errors) < 0.02


def test_the_ringdown_fit_is_unbiased_and_knows_its_error():
    rng, truth = np.random.default_rng(0), np.array([np.log(5000), 1e-6, 20])
    solid = Resonances(np.array([1, 1.7, 2.1, 3.4]), np.full(4, 0.25), np.arange(4))
    natural, t = 5000 * solid.frequencies, np.arange(1500)[:, None] / RATE
    decay = (truth[1] * natural**2 + truth[2]) / 2
    errors = []
    for _ in range(40):
        phases = np.sqrt(natural**2 - decay**2) * t + rng.uniform(0, 7, 4)
        y = (np.exp(-decay * t) * np.cos(phases)) @ rng.rayleigh(size=4)
        stretches = Stretches.of(y + rng.normal(0, 0.01, 1500), np.array([[0, 1500]]), 1500, 0.01)
        fit = fit_ringdown(solid, truth * [1.0002, 2, 0], stretches, 8, False)
        errors.append((fit.mean - truth) @ fit.precision @ (fit.mean - truth))
    assert scipy.stats.kstest(errors, scipy.stats.chi2(3).cdf).pvalue > 0.01


def test_it_recovers_clips_from_the_prior():
    pairs = [(drop := choose_drop(seed), infer(rounded(render(drop)))) for seed in range(10)]
    assert sum(r.estimate.shape == d.shape for d, r in pairs) >= 9
    assert sum(r.estimate.specific_modulus == d.specific_modulus for d, r in pairs) >= 9
    assert np.median([abs(r.estimate.height - d.height) for d, r in pairs]) < 0.015
    assert np.median([abs(r.estimate.alpha / d.alpha - 1) for d, r in pairs]) < 0.01
    assert np.median([abs(r.estimate.beta / d.beta - 1) for d, r in pairs]) < 0.05
    inside = [
        low <= getattr(d, k) <= high for d, r in pairs for k, (low, high) in r.intervals.items()
    ]
    assert np.mean(inside) > 0.75
    for _, result in pairs:
        assert result.poor_fit is None
        assert all(
            sum(p.values()) == pytest.approx(1, abs=1e-3) for p in result.probabilities.values()
        )


@pytest.mark.parametrize("modulus", [6e6, 14.7e6, 35.5e6])
def test_a_modulus_off_the_grid_is_measured(modulus):
    drop = choose_drop(3, shape="cylinder", specific_modulus=modulus, alpha=2e-7)
    found = infer(render(drop)).estimate
    assert (found.shape, found.specific_modulus) == ("cylinder", pytest.approx(modulus, rel=1e-3))


def test_it_names_the_materials_of_a_study_with_its_own_size_and_shapes():
    shapes = {name: SHAPES[name] for name in ("cube", "cone", "torus")}
    prior, rng = (
        replace(PAPER, shapes=shapes, size=0.35, only_materials=True),
        np.random.default_rng(0),
    )
    for name in prior.materials:
        drop = prior.sample(rng).made_of(prior.sample_near(rng, name))
        found = infer(render(drop), Modal(prior)).estimate
        assert (found.shape, found.material) == (drop.shape, name)


def test_any_ordinary_file_gives_the_same_solid(tmp_path):
    drop = choose_drop(1, shape="cone", alpha=1e-7)
    samples = render(drop)
    high = soxr.resample(samples, RATE, 48_000)
    high += 0.1 * high.std() * np.random.default_rng(0).standard_normal(len(high))
    files = {
        "noisy.wav": (np.c_[high, high] / 20 + 0.01, 48_000, "PCM_24"),
        "a.flac": (soxr.resample(samples, RATE, 96_000), 96_000),
        "a.ogg": (samples, RATE),
        "a.mp3": (samples, RATE),
        "shallow.wav": (samples, RATE, "PCM_U8"),
        "trimmed.wav": (samples[round(fall(drop).times[0] * RATE) - 300 :], RATE),
    }
    for name, contents in files.items():
        soundfile.write(tmp_path / name, *contents)
    results = infer_files([tmp_path / name for name in files], jobs=1)
    for name, record in zip(files, map(as_record, results), strict=True):
        assert (record["shape"], record["poor_fit"]) == ("cone", None), name
        assert record["specific_modulus"] == pytest.approx(drop.specific_modulus, rel=1e-3), name
        height = None if name == "trimmed.wav" else pytest.approx(drop.height, abs=0.12)
        assert record["height"] == height, name


@pytest.mark.parametrize("name", NOT_DROPS)
def test_what_the_engine_cannot_explain_is_a_poor_fit(name):
    result = infer(NOT_DROPS[name])
    assert as_line(result).startswith("poor fit: ")
    assert not {"probabilities", "sets", "intervals"} & as_record(result).keys()


def test_a_set_has_the_fewest_values_that_reach_the_level():
    shares = {"shape": {"a": 0.05, "b": 0.6, "c": 0.35}, "material": {"x": 0.5, "y": 0.3, "z": 0.2}}
    assert Inference((), (), shares).sets == {"shape": ["b", "c"], "material": ["x", "y", "z"]}
