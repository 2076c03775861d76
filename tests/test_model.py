"""The unsupervised model and its parts."""

import numpy as np
import pytest
import scipy.signal
import scipy.stats
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from clonk.experiment.blocks import BLOCKS
from clonk.model.features import distance, onset_time, spectrogram
from clonk.model.infer import infer, infer_files
from clonk.model.metropolis import gaussian_step, metropolis
from clonk.model.unsupervised import Unsupervised
from clonk.stimuli.audio import read_clip, write_clip
from clonk.stimuli.fall import fall, first_impact_time
from clonk.stimuli.prior import PAPER, choose_drop
from clonk.stimuli.render import render


@pytest.mark.parametrize("material", ["steel", "wood"])
def test_the_spectrogram_is_scipys_with_the_papers_settings(material):
    samples = render(choose_drop(0, material))
    *_, expected = scipy.signal.spectrogram(
        samples, 1, ("tukey", 0.25), 5000, 2000, 10_000, detrend=False, mode="magnitude"
    )
    assert distance(spectrogram(samples), expected.T / np.linalg.norm(expected)) < 1e-4


@given(st.integers(0, 10**6))
def test_the_onset_is_the_first_impact(seed):
    drop = choose_drop(seed)
    assert onset_time(render(drop)) == pytest.approx(fall(drop).times[0], abs=5e-4)


def test_metropolis_samples_a_known_distribution_up_to_its_bounds():
    rng, state, chain = np.random.default_rng(0), 0.5, []
    for _ in range(60_000):
        state = metropolis(state, lambda x: gaussian_step(x, 0.4, rng), lambda x: x, 0.3, rng)
        chain.append(state)
    exact = scipy.stats.truncexpon(1 / 0.3, scale=0.3)
    assert scipy.stats.kstest(chain[::20], exact.cdf).pvalue > 0.01


@given(st.sampled_from(list(BLOCKS)), st.integers(0, 10**6))
def test_the_models_prior_covers_the_studys_clips(block, seed):
    for drop in BLOCKS[block](PAPER).tests(8, np.random.default_rng(seed)):
        assert all(
            span.low <= getattr(drop, name) <= span.high for name, span in PAPER.ranges().items()
        )


def test_the_model_finds_solids_and_times_their_fall():
    found = 0
    for seed in range(6):
        drop = choose_drop(seed)
        samples = render(drop)
        result = infer(samples, Unsupervised(sweeps=40), seed)
        assert len(result.states) == len(result.distances) == 41
        assert result.states[0].height != drop.height  # although the two seeds are equal
        assert first_impact_time(result.estimate) == pytest.approx(onset_time(samples), abs=0.02)
        refitted = distance(spectrogram(render(result.estimate)), spectrogram(samples))
        assert result.distances[-1] == pytest.approx(refitted)
        found += result.estimate.shape == drop.shape
        found += result.estimate.specific_modulus == drop.specific_modulus
    assert found >= 5  # guessing gets 5 of these 12 with probability 0.002


def test_the_result_depends_on_the_samples_and_not_on_the_file(tmp_path):
    names = ["steel-cube.wav", "wood-cone.flac", "text.wav", "silent.wav", "missing.wav"]
    files = [tmp_path / name for name in names]
    write_clip(files[0], render(choose_drop()))
    soundfile.write(files[1], soundfile.read(files[0], dtype="int16")[0], 44100)
    files[2].write_text("not audio")
    write_clip(files[3], np.zeros(1000))
    first, second, text, silent, missing = infer_files(files, Unsupervised(sweeps=2), jobs=2)
    assert first == second == infer(read_clip(files[0]), Unsupervised(sweeps=2))
    assert silent.poor_fit == "it is silent"
    for error, file, cause in [(text, files[2], "not an audio"), (missing, files[4], "No such")]:
        assert str(error).startswith(str(file))
        assert cause in str(error).removeprefix(str(file))


def test_stereo_at_another_rate_is_heard_as_the_same_sound(tmp_path):
    samples = render(choose_drop(0, "steel"))
    resampled = soxr.resample(samples, 44100, 48000)
    soundfile.write(tmp_path / "a.wav", np.c_[resampled, resampled] / 3, 48000, "PCM_24")
    assert distance(spectrogram(read_clip(tmp_path / "a.wav")), spectrogram(samples)) < 0.02
