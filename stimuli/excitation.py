"""How hard each impact sets each mode ringing, as heard by the listener."""

import numpy as np
from numba import njit

from .bank import LANCZOS_LOBES, SPEED_OF_SOUND, Solid
from .impacts import Impacts
from .symmetry import fold
from .synthesis import Ringing

AIR_DENSITY = 1.2  # kg/m³
HIGHEST_FREQUENCY = 20_000  # Hz


def excite(
    solid: Solid, impacts: Impacts, size: float, specific_modulus: float, alpha: float, beta: float
) -> Ringing:
    """The audible modes of `solid` and their pressure amplitudes at the listener, in pascals."""
    natural = solid.frequencies * np.sqrt(specific_modulus) / size
    decay = (alpha * natural**2 + beta) / 2
    modes = np.flatnonzero((natural < 2 * np.pi * HIGHEST_FREQUENCY) & (decay < natural))
    natural, decay = natural[modes], decay[modes]
    damped = np.sqrt(natural**2 - decay**2)

    vectors = np.stack([impacts.listeners, impacts.points / size, impacts.impulses], axis=1)
    directions = _fold_all(vectors, solid.mirrors, solid.directions)
    driven = _modal_impulses(
        vectors, solid.vertices, solid.triangles, solid.centroids, solid.displacements
    )
    nodes = natural * size / SPEED_OF_SOUND / solid.wavenumber_step
    radiated = _far_field(solid.radiation, directions, modes, nodes)
    distances = np.linalg.norm(impacts.listeners, axis=1, keepdims=True)
    # A modal impulse J gives the motion (J / ω) sin(ωt); `radiation` turns motion into pressure.
    gain = 1j * AIR_DENSITY * size**2 * solid.volume / (4 * np.pi) * natural**2 / damped
    amplitudes = driven[:, modes] / distances * gain * radiated
    return Ringing(impacts.times, 1j * damped - decay, np.ascontiguousarray(amplitudes))


@njit(cache=True)
def _fold_all(vectors: np.ndarray, mirrors: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Fold each impact's listener, point and impulse in place; return the nearest directions."""
    nearest = np.zeros(len(vectors), np.int64)
    for impact in range(len(vectors)):
        fold(vectors[impact], mirrors)
        x, y, z = vectors[impact, 0]
        nearest[impact] = (
            x * directions[:, 0] + y * directions[:, 1] + z * directions[:, 2]
        ).argmax()
    return nearest


@njit(cache=True, fastmath=True)
def _modal_impulses(
    vectors: np.ndarray,
    vertices: np.ndarray,
    triangles: np.ndarray,
    centroids: np.ndarray,
    displacements: np.ndarray,
) -> np.ndarray:
    """Impulse · displacement [impacts, modes], interpolated on the nearest triangle."""
    driven = np.zeros((len(vectors), displacements.shape[2]))
    for impact in range(len(vectors)):
        point, impulse = vectors[impact, 1], vectors[impact, 2]
        x, y, z = point.astype(np.float32)
        gaps = (centroids[0] - x) ** 2 + (centroids[1] - y) ** 2 + (centroids[2] - z) ** 2
        corners = triangles[gaps.argmin()]
        origin = vertices[corners[0]]
        u, v, p = vertices[corners[1]] - origin, vertices[corners[2]] - origin, point - origin
        uu, uv, vv = (u * u).sum(), (u * v).sum(), (v * v).sum()
        up, vp, area = (u * p).sum(), (v * p).sum(), uu * vv - uv * uv
        s, t = (vv * up - uv * vp) / area, (uu * vp - uv * up) / area
        for corner, share in enumerate((1 - s - t, s, t)):
            for axis in range(3):
                for mode in range(driven.shape[1]):
                    moved = displacements[corners[corner], axis, mode]
                    driven[impact, mode] += share * impulse[axis] * moved
    return driven


@njit(cache=True)
def _far_field(
    table: np.ndarray, directions: np.ndarray, modes: np.ndarray, nodes: np.ndarray
) -> np.ndarray:
    """The table [impacts, modes] at fractional `nodes`, by Lanczos interpolation."""
    field = np.zeros((len(directions), len(modes)), np.complex128)
    for column, mode in enumerate(modes):
        first = int(nodes[column])
        offsets = nodes[column] - first + LANCZOS_LOBES - 1 - np.arange(2 * LANCZOS_LOBES)
        weights = np.sinc(offsets) * np.sinc(offsets / LANCZOS_LOBES)
        weights /= weights.sum()
        for row, direction in enumerate(directions):
            for tap, weight in enumerate(weights):
                node = first + tap
                value = complex(table[direction, mode, node, 0], table[direction, mode, node, 1])
                field[row, column] += weight * value
    return field
