"""Mirror symmetry, which lets a small table of directions serve the whole sphere.

Reflecting both the impact and the listener in a mirror of the solid leaves the sound unchanged.
"""

import numpy as np
from numba import njit

_ON_NO_MIRROR = np.array([0.8312, 0.0137, 0.5558])


def oriented(mirrors: np.ndarray) -> np.ndarray:
    """Flip normals [n, 3] so that one region lies on the positive side of them all."""
    return mirrors * np.sign(mirrors @ _ON_NO_MIRROR)[:, None]


@njit(cache=True)
def fold(groups: np.ndarray, mirrors: np.ndarray) -> None:
    """Reflect each of `groups` [n, vectors, 3] in place, until its first is behind no mirror."""
    for index in range(len(groups)):
        _fold_together(groups[index], mirrors)


@njit(cache=True)
def _fold_together(vectors: np.ndarray, mirrors: np.ndarray) -> None:
    while True:
        behind, depth = -1, -1e-12
        for index in range(len(mirrors)):
            height = 0.0
            for axis in range(3):
                height += mirrors[index, axis] * vectors[0, axis]
            if height < depth:
                behind, depth = index, height
        if behind < 0:
            return
        for row in range(len(vectors)):
            height = 0.0
            for axis in range(3):
                height += mirrors[behind, axis] * vectors[row, axis]
            for axis in range(3):
                vectors[row, axis] -= 2 * height * mirrors[behind, axis]


def spiral(count: int) -> np.ndarray:
    """Directions [count, 3] spread evenly over the sphere."""
    z = 1 - (2 * np.arange(count) + 1) / count
    turn = np.pi * (3 - np.sqrt(5)) * np.arange(count)
    return np.stack([np.sqrt(1 - z**2) * np.cos(turn), np.sqrt(1 - z**2) * np.sin(turn), z], axis=1)


def covering_directions(mirrors: np.ndarray, within: float) -> np.ndarray:
    """Directions [n, 3] such that any direction, once folded, is `within` radians of one."""
    from scipy.spatial import KDTree

    candidates = spiral(40_000)
    fold(candidates.reshape(-1, 1, 3), mirrors)
    chosen = [0]
    closeness = candidates @ candidates[0]
    while closeness.min() < np.cos(within):
        chosen.append(int(closeness.argmin()))
        closeness = np.maximum(closeness, candidates @ candidates[chosen[-1]])
    # Those lie at the region's very edges, where many modes are silent. Lloyd's method moves
    # each to the middle of the directions that it stands for.
    directions = candidates[chosen]
    for _ in range(8):
        sums = np.zeros_like(directions)
        np.add.at(sums, KDTree(directions).query(candidates)[1], candidates)
        directions = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return directions
