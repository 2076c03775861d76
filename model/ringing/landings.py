"""The first impact of a solid that falls without spin, for many orientations at once."""

import numpy as np

from ...stimuli.bullet import FRICTION
from ...stimuli.impacts import Impacts
from ...stimuli.solid import Solid

_ITERATIONS = 20


def first_impacts(solid: Solid, size: float, frames: np.ndarray, listener: np.ndarray) -> Impacts:
    """For each of `frames` [n, 3, 3], which turn the solid's frame into the world's.

    Impulses are per unit of speed and of 1 + restitution. `listener` is in the world's frame.
    """
    ups = np.ascontiguousarray(frames[:, 2])
    lowest = solid.hull[(solid.hull[:, 3] - ups @ solid.hull[:, :3].T).argmax(axis=1)]
    points = lowest[:, :3] - lowest[:, 3:] * ups
    levers = np.cross(points[:, None], frames)
    mobility = (np.eye(3) + (levers / solid.inertia) @ levers.transpose(0, 2, 1)).T.copy()
    # As Bullet solves it: by Gauss–Seidel, with friction limited along each of the floor's axes.
    impulses = np.zeros((3, len(frames)))
    for _ in range(_ITERATIONS):
        for axis in (2, 0, 1):
            missing = (axis == 2) - (mobility[axis] * impulses).sum(axis=0)
            impulses[axis] += missing / mobility[axis, axis]
            if axis < 2:
                impulses[axis] = impulses[axis].clip(*np.outer([-FRICTION, FRICTION], impulses[2]))
    listeners = listener @ frames + size * (points * ups).sum(axis=1, keepdims=True) * ups
    turned = np.einsum("in,nij->nj", impulses, frames)
    return Impacts(np.zeros(len(ups)), size * points, turned, ups, listeners, ups[:, :2] * 0)
