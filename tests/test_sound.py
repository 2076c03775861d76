"""Synthesis and level against their definitions."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import tap
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.signal import hilbert
from scipy.stats import kstest, pearsonr

from clonk.analysis.table1 import table1
from clonk.stimuli.bank import solid
from clonk.stimuli.dataset import dataset_drop
from clonk.stimuli.excitation import excite
from clonk.stimuli.materials import PAPER_MATERIALS, nearest_material
from clonk.stimuli.prior import PAPER, choose_drop
from clonk.stimuli.render import render
from clonk.stimuli.shapes import SHAPES
from clonk.stimuli.synthesis import Ringing, direct_sum, synthesise

RATE = 44100


@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 61), st.integers(300, 9000))
def test_fast_synthesis_equals_the_direct_sum(seed, impacts, modes, length):
    rng = np.random.default_rng(seed)
    times = np.sort(np.append(rng.uniform(0, 1.1 * length / RATE, impacts - 1), 0))
    poles = 2j * np.pi * rng.uniform(50, 20000, modes) - 10 ** rng.uniform(0, 4.5, modes)
    ringing = Ringing(times, poles, rng.normal(size=(impacts, modes, 2)) @ [1, 1j])
    slow = direct_sum(ringing, length)
    assert np.abs(synthesise(ringing, length) - slow).max() < 1e-5 * np.abs(slow).max()  # -100 dB


def test_one_impact_is_a_damped_sinusoid_for_three_seconds():
    t = np.arange(3 * RATE) / RATE - 0.5
    exact = np.where(t >= 0, 2 * np.exp(-0.7 * t) * np.sin(2 * np.pi * 19000 * t), 0)
    ringing = Ringing(np.array([0.5]), np.array([-0.7 + 2j * np.pi * 19000]), np.array([[-2j]]))
    assert np.abs(synthesise(ringing, len(t)) - exact).max() < 1e-5


@pytest.mark.parametrize(("alpha", "beta"), [(3e-8, 5), (4e-7, 0), (0, 32)])
def test_a_rendered_mode_has_the_exact_pitch_and_decay(alpha, beta):
    drop = choose_drop(
        shape="sphere", specific_modulus=2e6, alpha=alpha, beta=beta, restitution=0, height=1
    )
    omega = 2.64622 * np.sqrt(2e6 / 2.6) / 0.25  # the lowest mode that radiates
    spectrum = np.fft.rfft(render(drop))
    spectrum *= np.exp(-(((np.arange(len(spectrum)) / 3 - omega / 2 / np.pi) / 100) ** 2))
    analytic = hilbert(np.fft.irfft(spectrum))[19000:26000]
    t = np.arange(len(analytic)) / RATE
    decay = -np.polyfit(t, np.log(np.abs(analytic)), 1)[0]
    assert decay == pytest.approx((alpha * omega**2 + beta) / 2, rel=0.01)
    assert np.polyfit(t, np.unwrap(np.angle(analytic)), 1)[0] == pytest.approx(omega, rel=1e-3)


def test_the_point_and_direction_of_an_impulse_choose_the_modes():
    def loudness(point, impulse):
        ringing = excite(solid("cylinder"), tap(point, impulse, [5, 2, 7]), 0.5, 5e6, 0, 0)
        return np.abs(ringing.amplitudes[0])

    axial, across = loudness([0, 0, -0.25], [0, 0, 1]), loudness([0, 0, -0.25], [1, 0, 0])
    # On the axis, these two impulses excite modes of different symmetry.
    assert axial @ across < 0.02 * np.linalg.norm(axial) * np.linalg.norm(across)
    rim = loudness([0.175, 0, -0.25], [0, 0, 1])
    assert (rim > 0.01 * rim.max()).sum() > 2 * (axial > 0.01 * axial.max()).sum()


def test_modes_above_hearing_are_dropped_and_not_aliased():
    poles = excite(solid("spindle"), tap([0, 0, 0.25], [0, 0, 1], [9, 0, 0]), 0.5, 30e6, 0, 0).poles
    assert 20 < len(poles) < 60
    assert poles.imag.max() < 2 * np.pi * 20000


def test_every_draw_is_audible_and_unclipped_at_a_level_that_hides_the_height():
    drops = [dataset_drop(5, index) for index in range(600)]
    worst = {"specific_modulus": 30e6, "alpha": 1e-5, "beta": 32, "height": 1}
    drops += [replace(drops[0], shape=shape, **worst) for shape in SHAPES]
    levels = []
    for drop in drops:
        samples = render(drop)
        assert np.abs(samples).max() == pytest.approx(0.5)
        band = np.fft.rfft(samples)
        band[: 3 * 100] = band[3 * 12_000 :] = 0  # what is left, adults of any age can hear
        assert np.abs(np.fft.irfft(band)).max() > 10 ** (-30 / 20)
        levels.append(20 * np.log10(samples.std()))
    assert min(levels) > -62
    assert abs(pearsonr(levels[:600], [drop.height for drop in drops[:600]]).statistic) < 0.1


def test_the_prior_is_table_2():
    drops = [dataset_drop(6, index) for index in range(2000)]
    assert len({drop.shape for drop in drops}) == 14
    assert sorted({d.specific_modulus for d in drops}) == pytest.approx(np.linspace(1e6, 30e6, 10))
    for values, low, high in [
        ([drop.height for drop in drops], 1, 2),
        ([drop.restitution for drop in drops], 0.6, 0.9),
        ([np.log10(drop.alpha) for drop in drops], -8, -5),
        ([np.log2(drop.beta) for drop in drops], 0, 5),
        ([2 * np.arccos(drop.rotation[3]) for drop in drops], 0, np.pi),
    ]:
        assert kstest(values, "uniform", (low, high - low)).pvalue > 0.001


@given(st.sampled_from(list(PAPER_MATERIALS)), st.integers(0, 10**6))
def test_a_sample_near_a_material_is_labelled_as_that_material(name, seed):
    assert nearest_material(PAPER.sample_near(np.random.default_rng(seed), name)) == name


@given(st.integers(0, 999), st.floats(0.3, 0.99))
def test_principal_modes_are_the_fewest_that_hold_the_share_of_energy(seed, share):
    cube, rng = solid("cube"), np.random.default_rng(seed)
    corner, impulse = np.abs(cube.vertices - 0.5).sum(axis=1).argmin(), rng.standard_normal(3)
    # A listener who needs no folding, so that the modes are met as they are stored.
    impact = tap(cube.vertices[corner] / 2, impulse, 9 * cube.directions[5])
    energies = (impulse @ cube.displacements[corner]) ** 2
    kept = excite(cube, impact, 0.5, 5e6, 0, 0, share).amplitudes[0] != 0
    assert energies[kept].min() >= energies[~kept].max() * 0.999
    assert energies[kept].sum() >= share * energies.sum() * 0.999
    assert energies[kept].sum() - energies[kept].min() < share * energies.sum() * 1.001


def test_the_cut_off_stops_a_mode_at_its_level_in_both_synthesisers():
    ringing = Ringing(np.zeros(1), np.array([-20 + 6000j]), np.array([[3 + 0j]]))
    for method in (synthesise, direct_sum):
        end = np.flatnonzero(method(ringing, RATE, -40))[-1] / RATE
        assert end == pytest.approx(np.log(100) / 20, abs=0.003)


def test_table_1_shows_the_price_of_each_shortcut():
    _, cut, principal, threads, everything, ours = (row.error_db for row in table1())
    assert threads < -200
    assert ours < -80
    assert -80 < cut < principal < 0
    assert everything == pytest.approx(principal, abs=1)


@given(st.floats(0.3, 3), st.sampled_from(list(SHAPES)))
def test_pitch_follows_the_root_of_the_modulus_over_the_size(factor, shape):
    def poles(size, modulus):
        impact = tap(solid(shape).vertices[0] * size, [1, 2, 3], [9, 1, 2])
        return excite(solid(shape), impact, size, modulus, 0, 0).poles[:5].imag

    assert poles(factor, 2e6) == pytest.approx(poles(1, 2e6) / factor)
    assert poles(1, 2e6 * factor) == pytest.approx(poles(1, 2e6) * np.sqrt(factor))


@given(st.integers(0, 999), st.floats(-2.3, 1), st.floats(5, 9))
def test_any_size_and_modulus_sounds(seed, log_size, log_modulus):
    drop = choose_drop(seed, size=10**log_size, specific_modulus=10**log_modulus, alpha=1e-7)
    assume(drop.setting == "tabletop" or drop.size / np.sqrt(drop.specific_modulus) > 4e-5)
    assert np.abs(render(drop)).max() == pytest.approx(0.5)
