"""A solid released from rest above the floor: its motion and its impacts."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from . import bank
from .bullet import GRAVITY, body_over_floor
from .drop import DURATION, LISTENERS, Drop, Quaternion, Toss
from .errors import InputError
from .impacts import Impacts

# Steps a second, by setting. In the paper's step a die would sink half its size into the table.
STEP_RATES = {"ideal": 300, "tabletop": 1200}

# Holding a body up takes 0.033 m/s in each of the paper's steps, or a few times that when the
# contact has flickered. Only larger impulses are impacts.
QUIETEST_IMPACT = 0.13  # m/s
_QUIETEST_TAP = 0.04  # m/s, for a toss: the tabletop's shorter steps let its tumbling be heard
_AT_REST = 1e-6  # m²/s², twice the kinetic energy per unit mass


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The solid's state at time 0 and after each step, in the world's frame."""

    positions: np.ndarray  # [steps, 3] m
    orientations: np.ndarray  # [steps, 4] quaternions
    velocities: np.ndarray  # [steps, 3] m/s
    spins: np.ndarray  # [steps, 3] rad/s


def clearance(drop: Drop) -> float:
    """The gap between the solid and the floor at release, in metres."""
    hull = bank.solid(*drop.body).hull
    up = _rotation(np.array(drop.rotation, dtype=float))[2]
    return drop.height - drop.size * float((hull[:, 3] - hull[:, :3] @ up).max())


def first_impact_time(drop: Drop) -> float:
    """The time of free fall in seconds, which the simulation matches to half a step."""
    return math.sqrt(2 * clearance(drop) / GRAVITY)


def fall(drop: Drop) -> Impacts:
    dt = 1 / STEP_RATES[drop.setting]
    contacts = np.array(_simulate(drop, None), dtype=float).reshape(-1, 27)
    listener = np.array(LISTENERS[drop.setting]) / drop.size
    points, impulses, normals, listeners = _to_body(contacts, listener, dt) * drop.size
    places = contacts[:, 14:16] * drop.size
    return Impacts(contacts[:, 0] * dt, points, impulses, normals / drop.size, listeners, places)


def trajectory(drop: Drop) -> Trajectory:
    """The motion that gives the impacts of `fall`."""
    recorded: list[tuple] = []
    _simulate(drop, recorded)
    states = np.array(
        recorded + recorded[-1:] * (DURATION * STEP_RATES[drop.setting] + 1 - len(recorded))
    )
    positions, orientations, velocities, spins = np.split(states, [3, 7, 10], axis=1)
    return Trajectory(positions * drop.size, orientations, velocities * drop.size, spins)


def _simulate(drop: Drop, recorded: list[tuple] | None) -> list[float]:
    """Run Bullet in units of the size. Returns the sounding contacts as `_to_body` takes them."""
    solid, size, height, orientation = bank.solid(*drop.body), drop.size, drop.height, drop.rotation
    gap = clearance(drop)
    if gap < 0:
        raise InputError(
            f"at a height of {height:g} m the {drop.shape} starts inside the floor; "
            f"its centre must be above {height - gap:.3g} m"
        )
    dt, steps = 1 / STEP_RATES[drop.setting], DURATION * STEP_RATES[drop.setting]
    gravity = GRAVITY / size
    quietest, speed, spin = QUIETEST_IMPACT / size / dt, 0.0, (0.0, 0.0, 0.0)
    if isinstance(drop, Toss):
        quietest, speed, spin = _QUIETEST_TAP / size / dt, drop.speed / size, drop.spin
    reach = float((np.linalg.norm(solid.hull[:, :3], axis=1) + solid.hull[:, 3]).max())
    inertia = solid.inertia.tolist()
    ceiling = gravity * height / size + _kinetic_energy((speed, 0, 0), spin, orientation, inertia)

    def free_fall(n: int) -> tuple[tuple, tuple]:
        # Position and velocity after Bullet's semi-implicit Euler steps.
        z = height / size - gravity * dt**2 * n * (n + 1) / 2
        return (0.0, 0.0, z), (0.0, 0.0, -gravity * dt * n)

    step = _steps_aloft(gap / size, 0, gravity, dt)
    if recorded is not None:
        recorded += [(*at, *orientation, *v, 0, 0, 0) for at, v in map(free_fall, range(step + 1))]

    sounding: list[float] = []
    with body_over_floor(solid, size, drop.restitution, dt) as (pybullet, client, body):
        advance, touching = pybullet.stepSimulation, pybullet.getContactPoints
        pose, motion = pybullet.getBasePositionAndOrientation, pybullet.getBaseVelocity
        position, velocity = free_fall(step)
        pybullet.resetBasePositionAndOrientation(body, position, orientation, client)
        pybullet.resetBaseVelocity(body, (speed, 0, velocity[2]), spin, client)
        aloft_until = step
        while step < steps:
            advance(client)
            step += 1
            # Asking for contacts costs half as much as a step, so do not ask in mid-air.
            contacts = touching(-1, -1, -2, -2, client) if step > aloft_until else ()
            # A contact that has opened (distance > 0) still reports its last force.
            struck = contacts and sum([c[9] for c in contacts if c[8] <= 0]) > quietest
            if struck or (contacts and step % 16 == 0):
                (position, turned), (velocity, spin) = pose(body, client), motion(body, client)
                kinetic = _kinetic_energy(velocity, spin, turned, inertia)
                if not struck and 2 * kinetic * size**2 < _AT_REST and len(contacts) > 2:
                    break
            if struck:
                # With friction, Newton's law of restitution can add energy (Kane's example):
                # up to 12% in one glancing bounce. Take any such gain away again.
                allowed = max(ceiling - gravity * position[2], 0)
                if kinetic > allowed:
                    keep, kinetic = math.sqrt(allowed / kinetic), allowed
                    velocity, spin = (tuple(keep * x for x in v) for v in (velocity, spin))
                    pybullet.resetBaseVelocity(body, velocity, spin, client)
                ceiling = kinetic + gravity * position[2]
                aloft_until = step + _steps_aloft(position[2] - reach, velocity[2], gravity, dt)
                for contact in contacts:
                    if contact[8] <= 0 < contact[9]:
                        point = contact[5 if contact[1] == body else 6]
                        push = contact[7][2]  # -1 when Bullet lists the floor first
                        sounding += (step - 1, *position, *turned, *velocity, *spin, *point)
                        sounding += (push, contact[9], contact[10], *contact[11])
                        sounding += (contact[12], *contact[13])
            if recorded is not None:
                recorded.append(sum(pose(body, client) + motion(body, client), ()))
    return sounding


def _steps_aloft(room: float, rising: float, gravity: float, dt: float) -> int:
    """A number of steps for which a body with this much room below it cannot touch the floor."""
    if room <= 0:
        return 0
    seconds = (rising + math.sqrt(rising**2 + 2 * gravity * room)) / gravity
    return max(int(seconds / dt) - 1, 0)


def _kinetic_energy(velocity: tuple, spin: tuple, turned: Quaternion, inertia: list) -> float:
    x, y, z, w = turned
    p, q, r = spin
    a, b, c = 2 * (z * q - y * r), 2 * (x * r - z * p), 2 * (y * p - x * q)
    p, q, r = p + w * a - y * c + z * b, q + w * b - z * a + x * c, r + w * c - x * b + y * a
    turning = inertia[0] * p * p + inertia[1] * q * q + inertia[2] * r * r
    return (math.hypot(*velocity) ** 2 + turning) / 2


@njit(cache=True)
def _rotation(quaternion: np.ndarray) -> np.ndarray:
    x, y, z, w = quaternion
    return np.array(
        (
            (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
            (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
            (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
        )
    )


@njit(cache=True)
def _to_body(contacts: np.ndarray, listener: np.ndarray, dt: float) -> np.ndarray:
    """Points, impulses, normals and listeners [4, n, 3] in the body's frame.

    A row of `contacts` holds step, position (3), orientation (4), velocity (3), spin (3), contact
    point (3), sign, normal force, and twice a friction force and its direction (3).
    """
    result = np.zeros((4, len(contacts), 3))
    for index, row in enumerate(contacts):
        # Bullet finds contacts before it moves the body, so go back one step.
        position = row[1:4] - row[8:11] * dt
        rate = np.sqrt((row[11:14] ** 2).sum()) + 1e-30
        back = np.append(row[11:14] * np.sin(-rate * dt / 2) / rate, np.cos(rate * dt / 2))
        undo, turned = _rotation(back), _rotation(row[4:8])
        force = row[17] * (row[19] * row[20:23] + row[23] * row[24:27])
        force[2] += row[18]
        vectors = row[14:17] - position, force * dt, np.array((0.0, 0.0, 1.0)), listener - position
        for kind, vector in enumerate(vectors):
            for i in range(3):
                for j in range(3):
                    for k in range(3):
                        result[kind, index, k] += vector[i] * undo[i, j] * turned[j, k]
    return result
