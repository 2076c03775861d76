"""Balls in a moving box: the collisions that Bullet finds."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ..bullet import as_bouncing, as_wall, empty_world
from ..fall import QUIETEST_IMPACT
from ..materials import MATERIALS
from .motion import STEP_RATE, Motion
from .shake import Shake

WALL = -1  # in place of a ball's number

# Bullet gives no rebound from a body of infinite mass that is moved, so the box is very heavy.
_BOX_MASS = 1e12  # in units in which a ball's mass is its density
_WALL_DEPTH = 4  # balls; what they hit is far thicker than what rings, so that none gets through


@dataclass(frozen=True, eq=False)
class Collisions:
    """In order of time. Vectors are in the world's frame."""

    steps: np.ndarray  # [n]
    balls: np.ndarray  # [n] the ball that is struck
    others: np.ndarray  # [n] the ball that strikes it, or WALL
    points: np.ndarray  # [n, 3] m
    normals: np.ndarray  # [n, 3] into the struck ball
    impulses: np.ndarray  # [n, 3] on the struck ball, N s

    @property
    def times(self) -> np.ndarray:
        return self.steps / STEP_RATE


def masses(shake: Shake) -> np.ndarray:
    """Of the balls, in kilograms."""
    densities = np.array([MATERIALS[name].density for name in shake.materials])
    return densities * np.pi / 6 * shake.sizes.ball**3


def rattle(shake: Shake, motion: Motion) -> Collisions:
    size, densities = shake.sizes.ball, [MATERIALS[name].density for name in shake.materials]
    per_density = QUIETEST_IMPACT / size * STEP_RATE
    quietest = per_density * min(densities) / 2
    found = []
    with shaken_world(shake, motion) as (pybullet, client, steps):
        touching = pybullet.getContactPoints
        for step in steps:
            for contact in touching(-1, -1, -2, -2, client):
                # A contact that has opened (distance > 0) still reports its last force.
                if contact[9] > quietest and contact[8] <= 0:
                    found.append((step, contact))

    # A ball under heavier ones bears more than a light impact, so only a rise in force sounds.
    borne: dict[tuple[int, int, int], float] = defaultdict(float)
    for step, contact in found:
        borne[step, contact[1], contact[2]] += contact[9]
    rows = []
    for step, (_, a, b, _, _, point, _, normal, _, force, f1, along1, f2, along2) in found:
        felt = 1 / sum(1 / densities[body - 1] for body in (a, b) if body)
        if borne[step, a, b] - borne[step - 1, a, b] > per_density * felt:
            rows.append((step, a - 1, b - 1, *point, force, f1, f2, *normal, *along1, *along2))
    table = np.array(rows, dtype=float).reshape(-1, 18)
    steps_taken, first, second = table[:, :3].astype(int).T
    axes = table[:, 9:].reshape(-1, 3, 3) * np.where(first > second, 1, -1)[:, None, None]
    unit = size / STEP_RATE * np.pi / 6 * size**3  # of impulse
    return Collisions(
        steps_taken,
        np.maximum(first, second),
        np.minimum(first, second),
        table[:, 3:6] * size,
        axes[:, 0],
        np.einsum("nk,nkx->nx", table[:, 6:9], axes) * unit,
    )


@contextmanager
def shaken_world(shake: Shake, motion: Motion) -> Iterator[tuple[Any, int, Iterator[int]]]:
    """Yield pybullet, the client, and an iterator that takes each step and yields its number.

    Body 0 is the box and the balls follow. Lengths are in diameters of a ball.
    """
    size = shake.sizes.ball
    with empty_world(size, 1 / STEP_RATE) as (pybullet, client):
        here = {"physicsClientId": client}
        # Without a look of its own, each new body has one tessellated for it.
        look = pybullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=(1, 1, 1), **here)

        def add(mass: float, shape: int, position: list[float]) -> int:
            return pybullet.createMultiBody(
                mass, shape, look, position, useMaximalCoordinates=True, **here
            )

        inside, axes = np.array(shake.sizes.inside) / size / 2, np.r_[np.eye(3), -np.eye(3)]
        walls = pybullet.createCollisionShapeArray(
            [pybullet.GEOM_BOX] * 6,
            halfExtents=np.where(axes, _WALL_DEPTH / 2, inside + _WALL_DEPTH).tolist(),
            collisionFramePositions=(axes * (inside + _WALL_DEPTH / 2)).tolist(),
            **here,
        )
        box = add(_BOX_MASS, walls, [0, 0, 0])
        as_wall(box, client)
        sphere = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=0.5, **here)
        for name, position in zip(shake.materials, shake.positions() / size, strict=True):
            ball = add(MATERIALS[name].density, sphere, position.tolist())
            as_bouncing(ball, client, MATERIALS[name].restitution)

        def steps() -> Iterator[int]:
            place, push = pybullet.resetBasePositionAndOrientation, pybullet.resetBaseVelocity
            advance = pybullet.stepSimulation
            for step, (position, orientation, velocity, spin) in enumerate(_poses(motion, size)):
                place(box, position, orientation, client)
                push(box, velocity, spin, client)
                advance(client)
                yield step

        yield pybullet, client, steps()


@lru_cache(maxsize=2)
def _poses(motion: Motion, size: float) -> list[tuple[list, ...]]:
    turned = motion.orientations.as_quat()
    parts = (motion.positions / size, turned, motion.velocities / size, motion.spins)
    return list(zip(*(part.tolist() for part in parts), strict=True))
