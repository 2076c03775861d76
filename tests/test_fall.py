"""Bounces against Newton."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clonk.stimuli.bank import solid
from clonk.stimuli.errors import InputError
from clonk.stimuli.fall import fall, trajectory
from clonk.stimuli.prior import choose_drop
from clonk.stimuli.render import render
from clonk.stimuli.shapes import SHAPES

G = 9.81
STEP = 1 / 300
LISTENER = (10, 0, 1.6)
drops = st.builds(choose_drop, st.integers(0, 10**6))


@given(drops)
def test_the_first_impact_comes_after_the_time_of_free_fall(drop):
    turned = Rotation.from_quat(drop.rotation).apply(solid(drop.shape).vertices * drop.size)
    exact = np.sqrt(2 * (drop.height + turned[:, 2].min()) / G)
    assert fall(drop).times[0] == pytest.approx(exact, abs=STEP)
    assert np.flatnonzero(render(drop))[0] / 44100 == pytest.approx(exact, abs=STEP)


@given(st.floats(0.4, 8), st.floats(0.3, 0.95), st.sampled_from([0.1, 0.5]))
def test_a_sphere_rebounds_at_its_restitution_from_any_height(height, restitution, size):
    drop = choose_drop(
        shape="sphere", height=height, restitution=restitution, size=size, setting="ideal"
    )
    rising = trajectory(drop).velocities[:, 2]
    bounce = np.argmax(rising > 0)
    assert rising[bounce] / -rising[bounce - 1] == pytest.approx(restitution, rel=0.02)


@given(st.floats(1, 2), st.floats(0.6, 0.9))
def test_the_time_between_bounces_follows_from_the_restitution(height, restitution):
    times = fall(choose_drop(shape="sphere", height=height, restitution=restitution)).times
    assert times[1] - times[0] == pytest.approx(2 * restitution * times[0], rel=0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_no_bounce_gains_energy(shape):
    for seed in range(15):
        drop = choose_drop(seed, shape=shape, restitution=0.9)
        motion = trajectory(drop)
        spins = Rotation.from_quat(motion.orientations).inv().apply(motion.spins)
        turning = spins**2 @ solid(shape).inertia * drop.size**2
        energy = G * motion.positions[:, 2] + ((motion.velocities**2).sum(axis=1) + turning) / 2
        after = np.rint(fall(drop).times / STEP).astype(int) + 1
        assert (np.diff(energy[[0, *after]]) < 1e-9).all()
        assert energy.max() <= energy[0] + 1e-9


@given(drops)
def test_impulses_and_their_points_explain_the_change_of_motion(drop):
    impacts, motion = fall(drop), trajectory(drop)
    steps = np.rint(impacts.times / STEP).astype(int)
    poses = Rotation.from_quat(motion.orientations[steps])
    pushes = np.zeros((len(motion.positions) - 1, 3))
    np.add.at(pushes, steps, poses.apply(impacts.impulses))
    changes = np.diff(motion.velocities, axis=0) + np.array([0, 0, G * STEP])
    # The median, since the few bounces that would gain energy are slowed down afterwards.
    assert np.median(np.abs(pushes - changes)[steps]) < 0.01
    assert np.abs(np.delete(changes, steps, axis=0)[:, 2]).max() < 0.14  # none is missed
    heights = (motion.positions[steps] + poses.apply(impacts.points))[:, 2]
    assert (heights > -0.04).all()
    assert (heights < 0.005).all()
    listeners = motion.positions[steps] + poses.apply(impacts.listeners)
    assert np.abs(listeners - LISTENER).max() < 0.1


def test_the_spin_after_a_bounce_shows_the_true_inertia():
    drop = choose_drop(1, shape="octahedron", restitution=0.6)
    impacts = fall(drop)
    spin = trajectory(drop).spins[round(impacts.times[0] / STEP) + 1]
    moment = np.cross(impacts.points[0], impacts.impulses[0])
    assert np.linalg.norm(spin) == pytest.approx(np.linalg.norm(moment) / 0.0125, rel=0.01)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_solid_that_rests_or_rolls_is_silent(shape):
    for seed in range(5):
        drop = choose_drop(seed, "wood", shape=shape, height=0.6, restitution=0.2)
        assert render(drop)[:44100].any()
        assert not render(drop)[-22050:].any()


def test_a_drop_does_not_depend_on_the_ones_before_it():
    drop = choose_drop(3, shape="cone")
    first = render(drop)
    for shape in SHAPES:
        render(replace(drop, shape=shape))
    assert np.array_equal(first, render(drop))


def test_a_solid_cannot_start_inside_the_floor():
    with pytest.raises(InputError, match=r"must be above 0\.25 m"):
        fall(choose_drop(shape="sphere", height=0.2))
