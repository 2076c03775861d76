"""The process's Bullet worlds, set up so that bounces are right."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from .solid import Solid

GRAVITY = 9.81  # m/s²
FRICTION = 0.5
# Slower contacts do not rebound. Gravity adds 0.03 m/s in one step, so this lets a body settle.
SLOWEST_BOUNCE = 0.1  # m/s

# Bullet never frees about 1 kB of each body, so the world is replaced now and then.
_BODIES_PER_WORLD = 5000

_in_use = Lock()


@cache
def _pybullet() -> Any:
    # Importing pybullet writes its build date straight to file descriptor 2.
    stderr, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        import pybullet
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
        os.close(nowhere)
    return pybullet


def _exact_bounces(client: int) -> None:
    # By default Bullet lets a contact brake a body before it lands, and mixes the push out of
    # the floor into its velocity. The rebound then depends on the height of the fall.
    # Warm starting would apply the last step's friction at contacts that bear no load.
    _pybullet().setPhysicsEngineParameter(
        useSplitImpulse=1,
        splitImpulsePenetrationThreshold=0,
        warmStartingFactor=0,
        physicsClientId=client,
    )


def _set_scale(client: int, size: float, step: float) -> None:
    _pybullet().setGravity(0, 0, -GRAVITY / size, physicsClientId=client)
    _pybullet().setPhysicsEngineParameter(
        fixedTimeStep=step,
        restitutionVelocityThreshold=SLOWEST_BOUNCE / size,
        physicsClientId=client,
    )


def as_bouncing(
    body: int, client: int, restitution: float, friction: float = FRICTION, **more: Any
) -> None:
    """Let a body meet others only once it touches them, and take away Bullet's air drag."""
    _pybullet().changeDynamics(
        body,
        -1,
        restitution=restitution,
        lateralFriction=friction,
        linearDamping=0,
        angularDamping=0,
        contactProcessingThreshold=0,
        physicsClientId=client,
        **more,
    )


def as_wall(body: int, client: int, **more: Any) -> None:
    """Two bodies' coefficients multiply, so these leave the choice to whatever strikes it."""
    as_bouncing(body, client, restitution=1, friction=1, **more)


class _World:
    """A floor, and the collision shapes made so far."""

    def __init__(self) -> None:
        pybullet = _pybullet()
        self.client = pybullet.connect(pybullet.DIRECT)
        self.bodies = 0
        self._shapes: dict[Solid, int] = {}
        here = {"physicsClientId": self.client}
        _exact_bounces(self.client)
        plane = pybullet.createCollisionShape(pybullet.GEOM_PLANE, **here)
        floor = pybullet.createMultiBody(0, plane, useMaximalCoordinates=True, **here)
        as_wall(floor, self.client)
        # Without a look of its own, each new body has one tessellated for it.
        self._look = pybullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=(1, 1, 1), **here)

    def add(self, solid: Solid) -> int:
        if solid not in self._shapes:
            self._shapes[solid] = self._collision_shape(solid.hull)
        self.bodies += 1
        return _pybullet().createMultiBody(
            1,
            self._shapes[solid],
            self._look,
            useMaximalCoordinates=True,
            physicsClientId=self.client,
        )

    def _collision_shape(self, hull: np.ndarray) -> int:
        pybullet = _pybullet()
        centres, radii = hull[:, :3].tolist(), hull[:, 3].tolist()
        if len(set(radii)) == 1:  # the common radius becomes the body's collision margin
            return pybullet.createCollisionShape(
                pybullet.GEOM_MESH, vertices=centres, physicsClientId=self.client
            )
        return pybullet.createCollisionShapeArray(
            [pybullet.GEOM_SPHERE] * len(radii),
            radii=radii,
            collisionFramePositions=centres,
            physicsClientId=self.client,
        )


_world = cache(_World)


@contextmanager
def body_over_floor(
    solid: Solid, size: float, restitution: float, step: float
) -> Iterator[tuple[Any, int, int]]:
    """Yield pybullet, the client and a new body of unit mass. Lengths are in units of `size`."""
    with _in_use:
        pybullet = _pybullet()
        if _world().bodies >= _BODIES_PER_WORLD:
            pybullet.disconnect(physicsClientId=_world().client)
            _world.cache_clear()
        client = _world().client
        _set_scale(client, size, step)
        body = _world().add(solid)
        try:
            # Left alone, Bullet gives a hull the inertia of its bounding box.
            as_bouncing(
                body,
                client,
                restitution,
                mass=1,
                localInertiaDiagonal=solid.inertia.tolist(),
                collisionMargin=solid.hull[0, 3],
            )
            yield pybullet, client, body
        finally:
            pybullet.removeBody(body, physicsClientId=client)


@cache
def _spare_client() -> int:
    return _pybullet().connect(_pybullet().DIRECT)


@contextmanager
def empty_world(size: float, step: float) -> Iterator[tuple[Any, int]]:
    """Yield pybullet and a client whose world holds nothing. Lengths are in units of `size`."""
    with _in_use:
        client = _spare_client()
        _pybullet().resetSimulation(physicsClientId=client)
        _exact_bounces(client)
        _set_scale(client, size, step)
        yield _pybullet(), client
