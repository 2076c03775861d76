"""How hard each impact sets each mode ringing, as heard by the listener."""

import numpy as np
from numba import njit

from .impacts import Impacts
from .radiation import far_field
from .solid import SPEED_OF_SOUND, Solid
from .symmetry import fold
from .synthesis import Ringing

AIR_DENSITY = 1.2  # kg/m³
HIGHEST_FREQUENCY = 20_000  # Hz


def excite(
    solid: Solid,
    impacts: Impacts,
    size: float,
    specific_modulus: float,
    alpha: float,
    beta: float,
    energy: float = 1,
) -> Ringing:
    """The audible modes of `solid` and their pressure amplitudes at the listener, in pascals."""
    natural = solid.frequencies * np.sqrt(specific_modulus) / size
    modes, poles = audible_modes(natural, alpha, beta)
    natural = natural[modes]

    vectors = np.stack([impacts.listeners, impacts.points / size, impacts.impulses], axis=1)
    fold(vectors, solid.mirrors)
    driven = _modal_impulses(
        vectors, solid.vertices, solid.triangles, solid.centroids, solid.displacements
    )[:, modes]
    if energy < 1:
        driven *= _principal(driven, energy)
    distances = np.linalg.norm(impacts.listeners, axis=1, keepdims=True)
    radiated = far_field(solid, modes, natural * size / SPEED_OF_SOUND, vectors[:, 0] / distances)
    # A modal impulse J gives the motion (J / ω) sin(ωt); the far field turns motion into pressure.
    gain = 1j * AIR_DENSITY * size**2 * solid.volume / (4 * np.pi) * natural**2 / poles.imag
    amplitudes = driven / distances * gain * radiated
    return Ringing(impacts.times, poles, np.ascontiguousarray(amplitudes))


def audible_modes(natural: np.ndarray, alpha: float, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """Which `natural` angular frequencies are below 20 kHz and not overdamped, and their poles."""
    decay = (alpha * natural**2 + beta) / 2
    modes = np.flatnonzero((natural < 2 * np.pi * HIGHEST_FREQUENCY) & (decay < natural))
    return modes, 1j * np.sqrt(natural[modes] ** 2 - decay[modes] ** 2) - decay[modes]


def _principal(driven: np.ndarray, share: float) -> np.ndarray:
    """Which modes hold `share` of each impact's energy, strongest first (section 3.2)."""
    order = np.argsort(-np.abs(driven), axis=1)
    energies = np.take_along_axis(driven, order, axis=1) ** 2
    before = energies.cumsum(axis=1) - energies
    needed = before < share * energies.sum(axis=1, keepdims=True)
    return np.take_along_axis(needed, np.argsort(order, axis=1), axis=1)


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
