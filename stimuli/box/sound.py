"""From a shake to its clip."""

from collections.abc import Iterator

import numpy as np

from ..bank import solid
from ..drop import LISTENERS
from ..errors import InputError
from ..excitation import excite
from ..impacts import Impacts
from ..materials import MATERIALS
from ..plate import WOOD_COMPLIANCE
from ..render import CLIP_LENGTH, as_clip
from ..room import with_noise
from ..synthesis import INAUDIBLE, synthesise
from ..tabletop import force_pulses, hertz_time, softened, solid_sound
from .motion import Motion, box_motion
from .rattle import WALL, Collisions, masses, rattle
from .shake import Conditions, Shake
from .walls import wall_ringing


def render_shake(shake: Shake) -> np.ndarray:
    """The clip: 3 s of float32 samples at 44.1 kHz."""
    return heard(pressure(shake), shake)


def pressure(shake: Shake) -> np.ndarray:
    """What the walls and the balls together give at the listener, in pascals."""
    motion = box_motion(shake.motion, shake.up)
    collisions = rattle(shake, motion)
    if not len(collisions.steps):
        raise InputError("no ball hits anything in this shake; use a livelier motion")
    return np.add.reduce([*wall_sounds(shake, motion, collisions), *ball_sounds(shake, collisions)])


def heard(pressure: np.ndarray, conditions: Conditions) -> np.ndarray:
    samples = as_clip(pressure, conditions.reverberation)
    return samples if conditions.noise is None else with_noise(samples, conditions.noise)


def wall_sounds(shake: Shake, motion: Motion, collisions: Collisions) -> Iterator[np.ndarray]:
    """The pressure from each pair of opposite walls that is struck."""
    turns, centres = motion.turns[collisions.steps], motion.positions[collisions.steps]
    in_world = [collisions.points - centres, LISTENERS[shake.setting] - centres, collisions.normals]
    points, listeners, normals = np.einsum("knx,nxy->kny", in_world, turns)
    pushes = (collisions.impulses * collisions.normals).sum(axis=1)
    for axis in range(3):
        on = (collisions.others == WALL) & (np.abs(normals).argmax(axis=1) == axis)
        if not on.any():
            continue
        ringing = wall_ringing(
            shake.sizes, axis, collisions.times[on], points[on], pushes[on], listeners[on]
        )
        if shake.setting == "ideal":
            yield synthesise(ringing, CLIP_LENGTH)
        else:
            pulses = force_pulses(contact_times(shake, collisions)[on])
            yield softened(ringing, pulses, CLIP_LENGTH + pulses.shape[1], INAUDIBLE)[:CLIP_LENGTH]


def ball_sounds(shake: Shake, collisions: Collisions) -> Iterator[np.ndarray]:
    """The pressure from each ball that is struck. As in the paper, the walls do not muffle it."""
    size = shake.sizes.ball
    for ball, (name, mass) in enumerate(zip(shake.materials, masses(shake), strict=True)):
        signs = (collisions.balls == ball).astype(int) - (collisions.others == ball)
        if not (on := signs != 0).any():
            continue
        # A ball is the same however it has turned, so the world's axes serve as its own.
        normals = signs[on, None] * collisions.normals[on]
        impacts = Impacts(
            collisions.times[on],
            -size / 2 * normals,
            signs[on, None] * collisions.impulses[on] / mass,
            normals,
            LISTENERS[shake.setting] - (collisions.points[on] + size / 2 * normals),
            collisions.points[on, :2],
        )
        material = MATERIALS[name]
        ringing = excite(
            solid("sphere"), impacts, size, material.specific_modulus, material.alpha, material.beta
        )
        if shake.setting == "ideal":
            yield synthesise(ringing, CLIP_LENGTH)
        else:
            pulses = force_pulses(contact_times(shake, collisions)[on])
            yield solid_sound(ringing, impacts, pulses, size / 2, CLIP_LENGTH, INAUDIBLE)


def contact_times(shake: Shake, collisions: Collisions) -> np.ndarray:
    """By Hertz's law, in seconds."""
    balls = [
        (1 / mass, 2 / shake.sizes.ball, (1 - m.poisson_ratio**2) / m.specific_modulus / m.density)
        for mass, m in zip(masses(shake), map(MATERIALS.__getitem__, shake.materials), strict=True)
    ]
    bodies = np.array([*balls, (0, 0, WOOD_COMPLIANCE)])  # WALL indexes the last
    bounces = np.array([*(MATERIALS[name].restitution for name in shake.materials), 1])
    lightness, curvature, compliance = (bodies[collisions.balls] + bodies[collisions.others]).T
    pushes = (collisions.impulses * collisions.normals).sum(axis=1)
    speeds = pushes * lightness / (1 + bounces[collisions.balls] * bounces[collisions.others])
    return hertz_time(1 / lightness, 1 / curvature, compliance, speeds)
