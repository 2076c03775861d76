"""Radiation in the plane-wave approximation, which holds when the solid is many wavelengths wide.

Taking the surface pressure to be ρc times the normal velocity turns the far field of `bem` into

    F(k, d) = ∫ u(y) (1 + n·d) exp(ik d·y) dS.
"""

import numpy as np
from numba import njit

_SLICES = 4096


def tabulate(
    positions: np.ndarray,
    areas: np.ndarray,
    outward: np.ndarray,
    wavenumbers: np.ndarray,
    directions: np.ndarray,
) -> np.ndarray:
    """F as [directions, modes, wavenumbers], by quadrature.

    The points have `positions` [n, 3], `areas` [n, 3] (normal times weight) and normal
    displacements `outward` [n, modes]. Summing them in slices across d serves all wavenumbers.
    """
    radius = np.linalg.norm(positions, axis=1).max() * 1.001
    waves = np.exp(1j * np.outer(np.linspace(-radius, radius, _SLICES), wavenumbers))
    waves = waves.astype(np.complex64).view(np.float32)
    weights, outward = np.linalg.norm(areas, axis=1), outward.astype(np.float32)
    field = np.empty((len(directions), outward.shape[1], len(wavenumbers)), np.complex64)
    for index, direction in enumerate(directions):
        places = (positions @ direction / radius + 1) / 2 * (_SLICES - 1)
        slices = _sum_in_slices(places, weights + areas @ direction, outward)
        field[index] = (slices.T @ waves).view(np.complex64)
    return field


def integrate(
    vertices: np.ndarray,
    triangles: np.ndarray,
    displacements: np.ndarray,
    wavenumber: float,
    directions: np.ndarray,
) -> np.ndarray:
    """F [directions] of one mode, exact at any wavenumber for flat triangles.

    The mode's `displacements` [vertices, 3] are taken to be linear on each triangle.
    """
    corners = vertices[triangles]
    doubled = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    sizes = np.linalg.norm(doubled, axis=1)
    outward = np.einsum("tcx,tx->ct", displacements[triangles], doubled / sizes[:, None])
    # The offsets keep apart the phases of a triangle that faces the listener.
    offsets = np.array([0, 1.1e-3, -1.7e-3])[:, None, None]
    a = 1j * (wavenumber * np.einsum("tcx,dx->cdt", corners, directions) + offsets)
    b, c, waves = np.roll(a, -1, axis=0), np.roll(a, -2, axis=0), np.exp(a)
    # A corner's share times exp integrates to the divided difference exp[a, a, b, c].
    ab = (waves - np.roll(waves, -1, axis=0)) / (a - b)
    abc = (ab - np.roll(ab, -1, axis=0)) / (a - c)
    aabc = ((waves - ab) / (a - b) - abc) / (a - c)
    return np.einsum("cdt,ct,dt->d", aabc, outward, sizes + directions @ doubled.T)


@njit(cache=True, fastmath=True)
def _sum_in_slices(places: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    slices = np.zeros((_SLICES, values.shape[1]), np.float32)
    for point, place in enumerate(places):
        below = int(place)
        upper = np.float32(weights[point] * (place - below))
        lower = np.float32(weights[point]) - upper
        for mode in range(values.shape[1]):
            slices[below, mode] += lower * values[point, mode]
        for mode in range(values.shape[1]):
            slices[below + 1, mode] += upper * values[point, mode]
    return slices
