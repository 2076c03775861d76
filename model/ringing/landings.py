"""The first impact of a solid that falls without spin, in closed form for many orientations."""

import numpy as np

from ...stimuli.bullet import FRICTION
from ...stimuli.impacts import Impacts
from ...stimuli.solid import Solid
from ...stimuli.symmetry import spiral


def first_impacts(solid: Solid, ups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points and impulses [n, 3] in the solid's frame, where `ups` [n, 3] points up.

    Lengths are in units of the size. Impulses are per unit of speed and of 1 + restitution.
    """
    lowest = solid.hull[(solid.hull[:, 3] - ups @ solid.hull[:, :3].T).argmax(axis=1)]
    points = lowest[:, :3] - lowest[:, 3:] * ups
    levers = np.cross(points[:, None], np.eye(3))
    mobility = np.eye(3) + (levers / solid.inertia) @ levers.transpose(0, 2, 1)
    sticking = np.linalg.solve(mobility, ups[..., None])[..., 0]
    # Where friction cannot hold the point, it pulls the same way with all that it has.
    push = (sticking * ups).sum(axis=1, keepdims=True)
    drag = sticking / push - ups
    along = ups + drag * FRICTION / np.linalg.norm(drag, axis=1, keepdims=True).clip(FRICTION)
    return points, along / np.einsum("ni,nij,nj->n", ups, mobility, along)[:, None]


def spread_landings(solid: Solid, size: float, count: int) -> Impacts:
    """First impacts in orientations spread evenly, each heard from a little above."""
    ups = spiral(count)
    points, impulses = first_impacts(solid, ups)
    aside = np.cross(ups, np.roll(ups, count // 3, axis=0) + 0.1)
    aside /= np.linalg.norm(aside, axis=1, keepdims=True)
    # Exactly level with the centre, half of a sphere's modes would be silent.
    aside += ups * (0.08 + 0.1 * (np.arange(count) * 0.618 % 1))[:, None]
    return Impacts(np.zeros(count), points * size, impulses, ups, aside, np.zeros((count, 2)))
