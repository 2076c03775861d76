"""Each mode's far field toward the listener, from whichever form holds at its wavenumber.

A mode that moves as exp(iωt) gives the pressure -ρ ω² F exp(i(ωt - kr)) / (4πr).
"""

import numpy as np
from numba import njit

from . import plane_wave
from .solid import LANCZOS_LOBES, SOURCES_BELOW, Solid


def far_field(
    solid: Solid, modes: np.ndarray, wavenumbers: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """F [directions, modes] at unit size, for unit `directions` that `symmetry.fold` has folded."""
    nodes = (wavenumbers - SOURCES_BELOW) / (solid.wavenumbers[1] - solid.wavenumbers[0])
    low, high = nodes < 0, nodes >= solid.reach[modes] - (2 * LANCZOS_LOBES - 1)
    field = np.zeros((len(directions), len(modes)), complex)
    _from_sources(
        field, np.flatnonzero(low), modes, wavenumbers, directions, solid.sites, solid.strengths
    )
    _from_table(
        field,
        np.flatnonzero(~(low | high)),
        modes,
        nodes,
        directions,
        solid.directions,
        solid.table,
    )
    for column in np.flatnonzero(high):
        moved = solid.displacements[:, :, modes[column]]
        field[:, column] = plane_wave.integrate(
            solid.vertices, solid.triangles, moved, wavenumbers[column], directions
        )
    return field


@njit(cache=True, fastmath=True)
def _from_sources(
    field: np.ndarray,
    columns: np.ndarray,
    modes: np.ndarray,
    wavenumbers: np.ndarray,
    directions: np.ndarray,
    sites: np.ndarray,
    strengths: np.ndarray,
) -> None:
    for column in columns:
        k, series = wavenumbers[column], strengths[modes[column]]
        angle = np.arccos(2 * k / SOURCES_BELOW - 1)
        chebyshev = np.cos(angle * np.arange(len(series)))
        for site in range(len(sites)):
            strength = np.zeros(4, np.complex128)
            for term, weight in enumerate(chebyshev):
                for kind in range(4):
                    value = complex(series[term, site, kind, 0], series[term, site, kind, 1])
                    strength[kind] += weight * value
            for row in range(len(directions)):
                x, y, z = directions[row, 0], directions[row, 1], directions[row, 2]
                phase = k * (x * sites[site, 0] + y * sites[site, 1] + z * sites[site, 2])
                pattern = strength[0] + x * strength[1] + y * strength[2] + z * strength[3]
                field[row, column] += pattern * complex(np.cos(phase), np.sin(phase))


@njit(cache=True)
def _from_table(
    field: np.ndarray,
    columns: np.ndarray,
    modes: np.ndarray,
    nodes: np.ndarray,
    directions: np.ndarray,
    known: np.ndarray,
    table: np.ndarray,
) -> None:
    """The nearest known direction, and Lanczos interpolation in the wavenumber."""
    nearest = np.zeros(len(directions), np.int64)
    for row in range(len(directions)):
        x, y, z = directions[row]
        nearest[row] = (x * known[:, 0] + y * known[:, 1] + z * known[:, 2]).argmax()
    for column in columns:
        mode, first = modes[column], int(nodes[column])
        offsets = nodes[column] - first + LANCZOS_LOBES - 1 - np.arange(2 * LANCZOS_LOBES)
        weights = np.sinc(offsets) * np.sinc(offsets / LANCZOS_LOBES)
        weights /= weights.sum()
        for row, direction in enumerate(nearest):
            for tap, weight in enumerate(weights):
                node = first + tap
                value = complex(table[direction, mode, node, 0], table[direction, mode, node, 1])
                field[row, column] += weight * value
