"""Hand-sized solids and the room, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import tap
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from clonk.model.features import onset_time
from clonk.stimuli import tabletop
from clonk.stimuli.bank import solid
from clonk.stimuli.fall import fall
from clonk.stimuli.prior import choose_drop
from clonk.stimuli.render import render
from clonk.stimuli.room import reverberate
from clonk.stimuli.shapes import SHAPES
from clonk.stimuli.synthesis import Ringing, direct_sum

RATE = 44100


def centroid(samples):
    power = np.abs(np.fft.rfft(samples)) ** 2
    return np.average(np.fft.rfftfreq(len(samples), 1 / RATE), weights=power)


def test_the_contact_time_is_that_of_hertzs_equation_of_motion():
    drop = choose_drop(0, "steel", shape="sphere", size=0.02)
    impact = tap([0, 0, -0.01], [0, 0, 2 * (1 + drop.restitution)], [1, 0, 0])
    stiffness = 4 / 3 * np.sqrt(0.01) / ((1 - 0.3**2) / 2e11 + (1 - 0.25**2) / 1.1e10)
    mass = 7850 * 4 / 3 * np.pi * 0.01**3

    def parted(t, state):
        return state[0]

    parted.direction = -1
    motion = solve_ivp(
        lambda t, state: [state[1], -stiffness * max(state[0], 0) ** 1.5 / mass],
        (0, 1e-3),
        [0, 2],
        events=parted,
        max_step=1e-6,
    )
    assert tabletop.contact_times(drop, solid("sphere"), impact) == pytest.approx(
        motion.t_events[0], rel=0.005
    )


def test_acceleration_noise_is_kirchhoffs_pulse_from_a_sphere():
    t, radius, duration = np.arange(0, 0.004, 1 / RATE / 50), 0.02, 4e-4
    force = np.sin(np.pi * np.minimum(t / duration, 1)) ** 2
    tau = 343 * t / radius
    sudden = 1.2 * 343 * radius * np.exp(-tau) * (np.cos(tau) - np.sin(tau))
    exact = np.convolve(force / force.sum(), sudden)[: len(t) : 50]
    found = tabletop.acceleration_noise(force[None, ::50] / force[::50].sum(), radius)[0]
    assert np.abs(found[: len(exact)] - exact).max() < 0.03 * np.abs(exact).max()


@given(st.integers(0, 999), st.integers(1, 30))
def test_a_soft_impact_is_the_ideal_one_convolved_with_its_force(seed, width):
    rng = np.random.default_rng(seed)
    poles = 2j * np.pi * rng.uniform(100, 9000, 7) - 300
    # Modes that start from zero, so that the value at the jump does not matter.
    ringing = Ringing(np.array([0.001, 0.0012, 0.02]), poles, 1j * rng.standard_normal((3, 7)))
    pulses, exact = rng.random((3, width)), np.zeros(2000)
    for i, pulse in enumerate(pulses):
        alone = Ringing(ringing.times[i : i + 1], poles, ringing.amplitudes[i : i + 1])
        exact += np.convolve(direct_sum(alone, 2000), pulse)[:2000]
    assert (
        np.abs(tabletop.softened(ringing, pulses, 2000, -160) - exact).max()
        < 1e-5 * abs(exact).max()
    )


def test_the_boards_lowest_mode_is_a_supported_plates_in_pitch_and_pressure():
    middle = tabletop.BOARD / 2 - tabletop.ORIGIN
    ringing = tabletop.board_ringing(np.zeros(1), middle[None], np.array([0.01]))
    rigidity = 1.1e10 * 0.025**3 / (12 * (1 - 0.25**2))
    omega = np.pi**2 * (1 / 0.9**2 + 1 / 0.6**2) * np.sqrt(rigidity / (750 * 0.025))
    assert abs(ringing.poles[0]) == pytest.approx(omega)
    # At 180 Hz the board is nearly a point source in a baffle.
    flow = 0.01 / (750 * 0.025 * 0.54 / 4) * 0.54 * 4 / np.pi**2
    distance = np.linalg.norm([0.8 - middle[0], 0.3 - middle[1], 0.5])
    pressure = 1.2 * omega * flow / (2 * np.pi * distance)
    assert abs(ringing.amplitudes[0, 0]) == pytest.approx(pressure, rel=0.2)
    assert abs(ringing.amplitudes[0, 1]) < 1e-9 * pressure  # the second has a node in the middle


@pytest.mark.parametrize("shape", SHAPES)
def test_a_two_centimetre_solid_is_heard_from_its_first_impact(shape):
    drop = choose_drop(1, "steel", shape=shape, size=0.02)
    samples = render(drop)
    assert np.abs(samples).max() == pytest.approx(0.5)
    assert 200 < centroid(samples) < 10_000
    assert onset_time(samples) == pytest.approx(fall(drop).times[0], abs=1e-3)


def test_a_heavier_die_stays_longer_on_the_table_and_sounds_duller():
    light = choose_drop(1, "aluminum", shape="cube", size=0.02)
    spectra = [abs(np.fft.rfft(render(d))) ** 2 for d in (light, replace(light, density=11_000))]
    bright, dull = (power[3 * 4000 :].sum() / power.sum() for power in spectra)
    assert dull < bright / 2


def test_a_die_comes_to_rest_in_silence():
    assert not render(choose_drop(1, "ceramic", shape="cube", size=0.02))[-RATE:].any()


@pytest.mark.parametrize("seconds", [0.2, 0.6, 1.5])
def test_reverberation_has_the_stated_time_and_energy(seconds):
    click = np.zeros(3 * RATE, np.float32)
    click[100] = 1
    heard = reverberate(click, seconds).astype(float)
    assert np.abs(heard[:100]).max() < 1e-6
    left = 10 * np.log10(np.cumsum(heard[:101:-1] ** 2)[::-1] / seconds)  # Schroeder's integral
    assert left[0] == pytest.approx(0, abs=0.1)
    assert 2 * (np.argmax(left < -35) - np.argmax(left < -5)) / RATE == pytest.approx(
        seconds, rel=0.05
    )


@given(st.integers(0, 999), st.floats(-70, -40))
def test_noise_has_the_stated_level_and_does_not_hide_the_onset(seed, level):
    quiet = choose_drop(seed, shape="sphere")
    noisy = render(replace(quiet, noise=level))
    assert 20 * np.log10((noisy - render(quiet)).std()) == pytest.approx(level, abs=0.1)
    assert onset_time(noisy) == pytest.approx(fall(quiet).times[0], abs=2e-3)
