"""The model for real recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
import scipy.stats
import soundfile
from conftest import clonk
from matplotlib.image import imread

from clonk.model.infer import infer
from clonk.model.recording.energy import HOP, earth_movers_distance, temporal_energy
from clonk.model.recording.everyday import everyday_clip
from clonk.model.recording.listener import Recording
from clonk.model.recording.material import material_probabilities
from clonk.model.recording.rhythm import shape_probabilities
from clonk.model.recording.tosses import draw_toss
from clonk.model.weights import weights_of
from clonk.stimuli.audio import RATE
from clonk.stimuli.drop import Toss
from clonk.stimuli.fall import trajectory
from clonk.stimuli.materials import PAPER_MATERIALS
from clonk.stimuli.prior import choose_drop
from clonk.stimuli.render import render


def test_the_energy_is_the_spectrograms_and_the_distance_is_scipys():
    clips = [render(choose_drop(seed, "wood")) for seed in (0, 1)]
    first, second = map(temporal_energy, clips)
    *_, powers = scipy.signal.spectrogram(clips[0], 1, "boxcar", 2000, 1500, detrend=False)
    assert first == pytest.approx(powers.sum(axis=0) / powers.sum(), abs=1e-3)
    times = np.arange(len(first)) * HOP / RATE
    expected = scipy.stats.wasserstein_distance(times, times, first, second)
    assert earth_movers_distance(first, second) == pytest.approx(expected)


def test_material_holds_on_unseen_synthetic_sounds_at_any_level_and_start():
    rng, weights, right = np.random.default_rng(2000), weights_of("recording", None), 0
    for material in list(PAPER_MATERIALS) * 15:
        clip = everyday_clip(material, rng)
        heard = material_probabilities(clip, weights)
        moved = material_probabilities(np.r_[np.zeros(9000, "f4"), clip / 30], weights)
        assert moved.get(material, 0) == pytest.approx(heard.get(material, 0), abs=0.05)
        right += next(iter(heard)) == material
    assert right >= 39  # guessing gets 15


def test_the_estimate_is_of_the_material_heard_and_one_strike_has_no_shape():
    t = np.arange(RATE) / RATE
    bowl = sum(
        np.sin(2 * np.pi * f * t) * np.exp(-f / 900 * t) for f in (620, 1650, 3100, 4900, 7000)
    )
    result = infer(np.r_[np.zeros(5000), bowl / 6], Recording("cube", sweeps=4))
    assert {state.material for state in result.states} == {"steel"}
    assert {"shape", "height"} <= set(result.unknown)


def test_a_thrown_ball_ends_up_rolling_at_five_sevenths_of_its_speed():
    toss = Toss("sphere", 1e7, 0.05, 0.4, 1e-7, 5, size=0.03, setting="tabletop", speed=0.7)
    assert trajectory(toss).velocities[1200, 0] == pytest.approx(0.5, rel=0.02)


def test_rhythm_tells_dice_apart_in_a_room_at_any_level_and_start():
    rng, dice, right = np.random.default_rng(2000), ("tetrahedron", "dodecahedron"), 0
    for shape in dice * 15:
        clip = replace(draw_toss(shape, "polystyrene", rng), reverberation=0.3, noise=-70).clip()
        heard = shape_probabilities(clip, dice)
        moved = shape_probabilities(np.r_[clip[-128 * 30 :], clip] / 30, dice)
        assert moved.get(shape, 0) == pytest.approx(heard.get(shape, 0), abs=0.15)
        right += next(iter(heard)) == shape
    assert right >= 23  # guessing gets 15


def test_the_command_claims_no_height_and_draws_the_resynthesis(tmp_path):
    drop = draw_toss("sphere", "steel", np.random.default_rng(3))
    soundfile.write(tmp_path / "ball.flac", np.r_[np.zeros(4 * RATE), drop.clip() / 5], RATE)
    soundfile.write(tmp_path / "hum.wav", np.sin(np.arange(RATE) / 20), RATE)
    files = tmp_path / "ball.flac", tmp_path / "hum.wav"
    options = "--shapes", "Sphere, tetrahedron", "--sweeps", 3, "--jobs", 1, "--plot", tmp_path
    ball, hum = map(
        json.loads, clonk("infer", *files, "--recording", "--json", *options).stdout.splitlines()
    )
    assert (ball["shape"], ball["height"], ball["size"]) == ("sphere", None, None)
    assert ball["probabilities"]["shape"].keys() == {"sphere", "tetrahedron"}
    assert "steady" in hum["poor_fit"]
    assert imread(tmp_path / "ball.png").std() > 0.1
