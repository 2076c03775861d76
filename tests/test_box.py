"""The box scene, against mechanics and acoustics."""

import csv
from collections import Counter
from itertools import permutations, product

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clonk.cli.main import clonk
from clonk.stimuli.box.motion import Capture, box_motion, interpolated
from clonk.stimuli.box.rattle import WALL, masses, rattle, shaken_world
from clonk.stimuli.box.shake import BALL_MATERIALS, SIZES, Shake, ShakePrior, matching
from clonk.stimuli.box.sound import ball_sounds, contact_times, wall_sounds
from clonk.stimuli.box.walls import wall_ringing
from clonk.stimuli.dataset import dataset_event, write_dataset
from clonk.stimuli.errors import InputError

TIMES = np.arange(361) / 120
FIVE = ("aluminum", "bronze", "bronze", "polystyrene", "wood")
balls = st.lists(st.sampled_from(BALL_MATERIALS), min_size=1, max_size=5)


def moving(positions, angles=(0, 0, 0)):
    turned = Rotation.from_rotvec(np.broadcast_to(angles, (361, 3)).copy())
    return interpolated(Capture(TIMES, np.broadcast_to(positions, (361, 3)), turned.as_quat()))


def watched(shake, motion, read, every=1):
    """What Bullet says of each ball after the steps: [steps, balls, 3]."""
    with shaken_world(shake, motion) as (pybullet, client, steps):
        bodies, ask = range(1, len(shake.materials) + 1), getattr(pybullet, read)
        seen = [[ask(body, client)[0] for body in bodies] for step in steps if step % every == 0]
    return np.array(seen) * shake.sizes.ball


@pytest.mark.parametrize("setting", SIZES)
@pytest.mark.parametrize(("name", "restitution"), [("bronze", 0.77), ("polystyrene", 0.83)])
@pytest.mark.parametrize("axis", [0, 2])
def test_a_moving_wall_gives_the_exact_rebound(setting, name, restitution, axis):
    shake, motion = Shake((name,), 5, setting=setting), moving(np.outer(TIMES, 4 * np.eye(3)[axis]))
    step = rattle(shake, motion).steps[0]
    before, after = watched(shake, motion, "getBaseVelocity")[step - 1 : step + 1, 0, axis]
    assert after - 4 == pytest.approx(restitution * (4 - before), rel=0.002)


@pytest.mark.parametrize("setting", SIZES)
def test_the_impulses_that_sound_are_the_balls_changes_of_momentum(setting):
    shake = Shake(FIVE, 1, setting=setting)
    found, velocities = rattle(shake, box_motion()), watched(shake, box_motion(), "getBaseVelocity")
    kicks = np.diff(velocities, axis=0, prepend=0) + np.array([0, 0, 9.81 / 3600])
    heard = np.zeros((len(kicks), 6, 3))
    np.add.at(heard, (found.steps, found.balls), found.impulses)
    np.add.at(heard, (found.steps, found.others), -found.impulses)
    missed = np.linalg.norm(heard[:, :5] / masses(shake)[:, None] - kicks, axis=2)
    assert (found.others != WALL).sum() > 20
    assert missed.max() < 0.25  # what is too gentle to sound
    assert np.median(missed[found.steps, found.balls]) < 1e-3


@pytest.mark.parametrize("setting", SIZES)
@pytest.mark.parametrize("seed", range(2))
def test_no_ball_escapes_the_fiercest_shake_that_is_accepted(setting, seed):
    waves = np.sin(2 * np.pi * np.outer(TIMES, np.random.default_rng(seed).uniform(4, 7, 3)))
    shake, motion = Shake(FIVE, seed, setting=setting), moving(0.15 * waves, 0.7 * waves[:, ::-1])
    centres = watched(shake, motion, "getBasePositionAndOrientation", every=7)[:-1]
    after = slice(1, 7 * len(centres), 7)
    inside = np.einsum("tbx,txy->tby", centres - motion.positions[after, None], motion.turns[after])
    assert np.linalg.norm(motion.velocities, axis=1).max() > 8
    assert (np.abs(inside) < np.array(shake.sizes.inside) / 2).all()


def test_balls_that_lie_in_a_gently_moved_box_are_silent():
    lifted = moving(np.outer(0.03 * np.sin(2 * np.pi * TIMES), [0, 0, 1]))
    found = rattle(Shake(FIVE, 2, setting="tabletop"), lifted)
    on_floor = found.times[found.normals[:, 2] > 0.9]
    assert len(on_floor) > 10
    assert on_floor.max() < 1.5


@given(balls, st.integers(0, 2**53), st.sampled_from(list(SIZES)))
def test_balls_start_inside_the_box_and_apart(materials, placement, setting):
    shake = Shake(tuple(materials), placement, setting=setting)
    centres, sizes = shake.positions(), shake.sizes
    assert (2 * np.abs(centres) + sizes.ball <= sizes.inside).all()
    assert all(np.linalg.norm(a - b) > sizes.ball for a, b in permutations(centres, 2))


def test_a_wall_rings_as_a_supported_plate_and_radiates_as_rayleighs_integral():
    point, ear = np.array([[0.2, -0.1, -0.4]]), np.array([[6e4, 3e4, 7e4]])
    ringing = wall_ringing(SIZES["ideal"], 2, np.zeros(1), point, np.array([2.0]), ear)
    x, y = np.meshgrid(*((np.arange(400) + 0.5) / 400 * side for side in (1.3, 1.1)))
    paths = np.sqrt((x - 0.65 - 6e4) ** 2 + (y - 0.55 - 3e4) ** 2 + 7e4**2) - np.linalg.norm(ear)
    for mode, (m, n) in enumerate([(1, 1), (2, 1), (1, 2), (2, 2), (3, 1)]):
        rigidity = 1.1e10 * 0.1**3 / (12 * (1 - 0.25**2))
        omega = np.pi**2 * ((m / 1.3) ** 2 + (n / 1.1) ** 2) * np.sqrt(rigidity / 75)
        shape = np.sin(m * np.pi * x / 1.3) * np.sin(n * np.pi * y / 1.1)
        speed = (
            2 * np.sin(m * np.pi * 0.85 / 1.3) * np.sin(n * np.pi * 0.45 / 1.1) / (75 * 1.43 / 4)
        )
        flow = speed * 1.43 * (shape * np.exp(-1j * omega * paths / 343)).mean()
        assert abs(ringing.poles[mode]) == pytest.approx(omega)
        pressure = 1j * omega * 1.2 * flow / (2 * np.pi * np.linalg.norm(ear))
        assert ringing.amplitudes[0, mode] == pytest.approx(pressure, rel=0.002)


@pytest.mark.parametrize(
    ("name", "specific_modulus"),
    [("aluminum", 6.9e10 / 2700), ("bronze", 1.1e11 / 8200), ("polystyrene", 3.5e9 / 1050)],
)
def test_a_clip_holds_its_balls_pitch_by_lambs_equation(name, specific_modulus):
    pitch = 2.64622 * np.sqrt(specific_modulus / 2.6) / 0.2 / (2 * np.pi)
    power = np.abs(np.fft.rfft(Shake((name,)).clip())) ** 2
    near = np.arange(round(3 * 0.85 * pitch), round(3 * 1.15 * pitch))
    assert pitch < 7500
    assert near[power[near].argmax()] / 3 == pytest.approx(pitch, rel=0.01)


@pytest.mark.parametrize("name", BALL_MATERIALS)
def test_box_and_ball_are_about_equally_loud(name):
    shake = Shake((name,))
    found = rattle(shake, box_motion())
    walls, ball = sum(wall_sounds(shake, box_motion(), found)), sum(ball_sounds(shake, found))
    assert abs(20 * np.log10(walls.std() / ball.std())) < 10


def test_a_small_balls_contact_lasts_hertzs_time():
    shake = Shake(("bronze",), 5, setting="tabletop")
    found = rattle(shake, moving([0, 0, 0]))
    speed = np.sqrt(2 * 9.81 * (shake.positions()[0, 2] + 0.03))
    stiffness = 4 / 3 * np.sqrt(0.01) / ((1 - 0.3**2) / 1.1e11 + (1 - 0.25**2) / 1.1e10)
    squash = (5 / 4 * 8200 * 4 / 3 * np.pi * 1e-6 * speed**2 / stiffness) ** 0.4
    assert contact_times(shake, found)[0] == pytest.approx(2.943 * squash / speed, rel=0.01)


@given(balls, balls)
def test_equation_2_is_the_largest_matching(truth, named):
    few, many = sorted([truth, named], key=len)
    best = max(sum(a == b for a, b in zip(few, p, strict=False)) for p in permutations(many))
    assert matching("+".join(truth), "+".join(named)) == best / len(many)
    assert matching("+".join(truth), "") == 0


def test_the_priors_probabilities_are_those_of_independent_balls():
    drawn = Counter(tuple(sorted(balls)) for balls in product(BALL_MATERIALS, repeat=3))
    assert ShakePrior(balls=3).probabilities() == {balls: n / 64 for balls, n in drawn.items()}
    assert sum(ShakePrior().probabilities().values()) == pytest.approx(1)


def test_a_dataset_is_labelled_resumes_and_is_not_mixed_with_another(tmp_path):
    prior, folder = ShakePrior(balls=2), tmp_path / "clips"
    write_dataset(folder, 2, seed=4, prior=prior)
    command = ["dataset", "-n", 3, "-o", folder, "--seed", 4, "--scene", "Box", "--balls", 2]
    assert CliRunner().invoke(clonk, map(str, command)).exit_code == 0
    rows = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    assert len(rows) == 3
    for index, row in enumerate(rows):
        shake = dataset_event(prior, 4, index)
        assert row["materials"] == "+".join(sorted(shake.materials))
        assert np.abs(soundfile.read(folder / row["file"])[0] - shake.clip()).max() <= 2**-16
    with pytest.raises(InputError, match="made with balls 2"):
        write_dataset(folder, 3, seed=4, prior=ShakePrior(balls=3))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--scene box --materials Wood,Aluminium", "2 balls, aluminum+wood\nMotion: a generated"),
        ("--scene box --material wood --material bronze", "2 balls, bronze+wood"),
        ("--scene box --material wood --balls 2 --setting tabletop", "2 balls, wood+wood"),
        ("--scene box --material steel", "unknown material of a ball 'steel'"),
        ("--scene box --balls 6", "1 to 5 balls, not 6"),
        ("--scene box --materials wood+wood --balls 3", "is 2 balls"),
        ("--scene box --height 2", "--height is for drops"),
        ("--scene box --up y", "give --motion"),
        ("--shape cube --balls 2", "add --scene box"),
    ],
)
def test_render_makes_a_shake_or_names_the_mistake(tmp_path, arguments, said):
    file = tmp_path / "a.wav"
    result = CliRunner().invoke(clonk, ["render", "-o", str(file), *arguments.split()])
    assert said in result.output + str(result.exception)
    assert file.exists() == (result.exit_code == 0) == ("balls, " in said[:9])
