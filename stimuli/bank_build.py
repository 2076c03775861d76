"""Building the bank. Offline: needs the `bank` extra."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy.special import roots_jacobi

from .bank import HIGHEST_MODULUS, LANCZOS_LOBES, MODES, SPEED_OF_SOUND, Solid
from .errors import InputError
from .geometry import Geometry
from .parallel import Progress, parallel_map, silent
from .radiation import plane_wave_far_field
from .shapes import SHAPES, shape_named
from .symmetry import covering_directions, oriented

_DIRECTION_ERROR = np.radians(4)
_SUBDIVISIONS = 2


def build_bank(
    folder: Path,
    shapes: list[str] | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[str]:
    """Solve the primitives that `folder` does not hold yet, one file each, and name them."""
    if find_spec("ngsolve") is None:
        raise InputError("building the bank needs the 'bank' extra: pip install '.[bank]'")
    for shape in shapes or ():
        shape_named(shape)
    folder.mkdir(parents=True, exist_ok=True)
    missing = [shape for shape in shapes or SHAPES if not (folder / f"{shape}.npz").exists()]
    progress("Solving shapes", 0, len(missing))
    for done, _ in enumerate(parallel_map(partial(_build, folder), missing, len(missing), jobs), 1):
        progress("Solving shapes", done, len(missing))
    return missing


def _build(folder: Path, shape: str) -> None:
    solve_solid(SHAPES[shape].geometry()).save(folder / f"{shape}.npz")


def solve_solid(geometry: Geometry) -> Solid:
    from .modes import solve_modes

    modes = solve_modes(geometry, MODES)
    mirrors = oriented(geometry.mirrors())
    directions = covering_directions(mirrors, _DIRECTION_ERROR)

    lattice, small_triangles = _subdivided_triangle(_SUBDIVISIONS)
    positions, _, displacements = modes.surface(lattice)
    _, kept, merged = np.unique(
        positions.reshape(-1, 3).round(7) + 0.0, axis=0, return_index=True, return_inverse=True
    )
    vertices = positions.reshape(-1, 3)[kept]
    triangles = merged.reshape(len(positions), -1)[:, small_triangles].reshape(-1, 3)

    # F is the Fourier transform of a source within this radius, so a step of π / radius would
    # determine it. Half of that lets a short kernel interpolate it.
    step = np.pi / 2 / np.linalg.norm(vertices, axis=1).max()
    reach = modes.frequencies * np.sqrt(HIGHEST_MODULUS) / SPEED_OF_SOUND + LANCZOS_LOBES * step
    wavenumbers = step * np.arange(1 - LANCZOS_LOBES, reach.max() // step + 1)
    longest = np.ptp(positions, axis=1).max()
    points, weights = _triangle_quadrature(int(0.4 * longest * wavenumbers.max()) + 4)
    at, normals, moved = modes.surface(points)
    outward = np.einsum(
        "tpmx,tpx->tpm", moved, normals / np.linalg.norm(normals, axis=2)[..., None]
    )
    field = plane_wave_far_field(
        at.reshape(-1, 3),
        (normals * weights[:, None]).reshape(-1, 3),
        outward.reshape(-1, MODES),
        wavenumbers,
        directions,
    )
    field *= wavenumbers <= reach[:, None]  # zeros take no room in the file

    return Solid(
        frequencies=modes.frequencies,
        volume=np.array(modes.volume),
        centre=modes.centre,
        inertia=modes.inertia,
        hull=geometry.hull() - np.append(modes.centre, 0),
        vertices=vertices,
        triangles=triangles.astype(np.int32),
        displacements=displacements.reshape(-1, MODES, 3)[kept].transpose(0, 2, 1).copy(),
        mirrors=mirrors,
        directions=directions,
        wavenumber_step=np.array(step),
        radiation=np.stack([field.real, field.imag], axis=-1),
    )


def _subdivided_triangle(parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Points [n, 2] and triangles [parts², 3] that tile the reference triangle."""
    points = [(i, j) for i in range(parts + 1) for j in range(parts + 1 - i)]
    tiles = [((i, j), (i + 1, j), (i, j + 1)) for i, j in points if i + j < parts]
    tiles += [((i + 1, j), (i + 1, j + 1), (i, j + 1)) for i, j in points if i + j < parts - 1]
    return np.array(points) / parts, np.array([[points.index(p) for p in tile] for tile in tiles])


def _triangle_quadrature(order: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss points [order², 2] and weights on the reference triangle."""
    x, x_weights = roots_jacobi(order, 1, 0)
    y, y_weights = roots_jacobi(order, 0, 0)
    x, y = (x + 1) / 2, (y + 1) / 2
    points = np.c_[np.repeat(x, order), np.outer(1 - x, y).ravel()]
    return points, np.outer(x_weights, y_weights).ravel() / 8
