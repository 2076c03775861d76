"""The offline stage for one solid: mesh, modes, radiation. Needs the `bank` extra."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial.chebyshev import chebpts1

from . import bem, plane_wave
from .geometry import Geometry, Polyhedron, Revolution, Surface
from .meshing import tetrahedra
from .modes import Modes, Patches, solve_modes
from .solid import LANCZOS_LOBES, MODES, SOURCES_BELOW, SPEED_OF_SOUND, Solid
from .sources import fit_sources
from .symmetry import covering_directions, oriented, spiral
from .triangles import gauss_rule, lattice

PLANE_WAVE_TOLERANCE = 1.5  # dB
MOST_ELEMENTS = 6000
MOST_MESH_ELEMENTS = 4000  # fewer, since someone is waiting

# In degrees. The more symmetry a solid has, the finer a table of the same size can be.
_DIRECTION_ERROR = {Revolution: 1, Polyhedron: 3, Surface: 4}
_VERTEX_SPACING = 0.07
_SOURCE_NODES = 16
_TABULATED_MODULUS = 36e6  # m²/s²; each mode's table reaches at least the wavenumber it has here
# Boundary elements go on to this wavenumber, and then until plane waves have been within the
# tolerance at three nodes running, or until the elements are too coarse.
_ALWAYS_SOLVED = 60
_PROBES = 300  # evenly spread directions, as the table's own are not
_FEWEST_ELEMENTS = 2000
_DENSITY, _LOWEST_DENSITY = 40, 4  # elements in a square wavelength


@dataclass(frozen=True, eq=False)
class Skin:
    """The surface of a solved solid, divided as finely as each use needs."""

    modes: Modes
    curved: bool
    most_elements: int

    @cached_property
    def edges(self) -> np.ndarray:
        return bem.Boundary(self.modes.surface(np.eye(3)).positions).longest_edges

    @cached_property
    def area(self) -> float:
        return float(self.modes.surface(np.full((1, 3), 1 / 3)).areas.sum())

    @property
    def highest_wavenumber(self) -> float:
        return 2 * np.pi * np.sqrt(self.most_elements / _LOWEST_DENSITY / self.area)

    def tiled(self, parts: np.ndarray) -> Iterator[tuple[Patches, np.ndarray]]:
        """Each triangle cut into `parts`² tiles: their corners, and tiles [n, 3] facing out."""
        for count in np.unique(parts):
            shares, tiles = lattice(count)
            patches = self.modes.surface(shares, parts == count)
            a, b, c = patches.positions[:, tiles[0]].transpose(1, 0, 2)
            inward = (np.cross(b - a, c - a) * patches.normals[:, 0]).sum(axis=1) < 0
            tiles = np.where(inward[:, None, None], tiles[:, ::-1], tiles)
            yield (
                patches,
                (tiles + len(shares) * np.arange(len(tiles))[:, None, None]).reshape(-1, 3),
            )

    def parts(self, spacing: float) -> np.ndarray:
        # On a curved surface, neighbours that were cut differently would leave gaps between them.
        edges = self.edges
        lengths = np.full_like(edges, np.average(edges, weights=edges**2)) if self.curved else edges
        return np.maximum(np.rint(lengths / spacing), 1).astype(int)

    def mesh(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Vertices, triangles and displacements [vertices, 3, modes]."""
        points: list[np.ndarray] = []
        moved, triangles = [], []
        # Some eight vertices to the shortest shear wave, for linear interpolation between them.
        spacing = min(_VERTEX_SPACING, 0.5 / self.modes.frequencies[-1])
        for patches, tiles in self.tiled(self.parts(spacing)):
            triangles.append(tiles + sum(map(len, points)))
            points.append(patches.positions.reshape(-1, 3))
            moved.append(patches.displacements.reshape(-1, MODES, 3).transpose(0, 2, 1))
        vertices, kept, merged = np.unique(
            np.vstack(points).round(7) + 0.0, axis=0, return_index=True, return_inverse=True
        )
        return vertices, merged[np.vstack(triangles)].astype(np.int32), np.vstack(moved)[kept]

    def boundary(self, wavenumber: float) -> tuple[bem.Boundary, np.ndarray]:
        """Boundary elements for a wavenumber, and their normal displacements [elements, modes]."""
        wanted = _DENSITY * self.area * (wavenumber / 2 / np.pi) ** 2
        spacing = np.sqrt(2.3 * self.area / max(wanted, _FEWEST_ELEMENTS))
        while ((parts := self.parts(spacing)) ** 2).sum() > self.most_elements and parts.max() > 1:
            spacing *= 1.03
        corners, outward = [], []
        for count in np.unique(parts):
            shares, tiles = lattice(count)
            centres = self.modes.surface(shares[tiles].mean(axis=1), parts == count)
            outward.append(centres.outward.reshape(-1, MODES))
        for patches, tiles in self.tiled(parts):
            corners.append(patches.positions.reshape(-1, 3)[tiles])
        return bem.Boundary(np.vstack(corners)), np.vstack(outward)

    def plane_waves(self, wavenumbers: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """F [directions, modes, wavenumbers] in the plane-wave approximation."""
        orders = (0.35 * self.edges * wavenumbers.max()).astype(int) + 3
        positions, areas, outward = [], [], []
        for order in np.unique(orders):
            shares, weights = gauss_rule(order)
            patches = self.modes.surface(shares, orders == order)
            positions.append(patches.positions.reshape(-1, 3))
            areas.append((patches.normals * (patches.areas * weights)[..., None]).reshape(-1, 3))
            outward.append(patches.outward.reshape(-1, MODES))
        at, area, moved = map(np.vstack, (positions, areas, outward))
        return plane_wave.tabulate(at, area, moved, wavenumbers, directions)

    def correction(self, wavenumber: float, directions: np.ndarray) -> np.ndarray:
        """What boundary elements add [directions, modes] to the plane-wave far field.

        Only the difference of the two surface pressures is integrated on the coarse elements,
        so most of their error cancels.
        """
        boundary, outward = self.boundary(wavenumber)
        excess = bem.surface_pressure(boundary, outward, wavenumber) - 1j * outward / wavenumber
        return bem.far_field(boundary, 0 * outward, excess, wavenumber, directions)


def solve_solid(
    geometry: Geometry, poisson_ratio: float, progress: Callable[[int, int], None]
) -> Solid:
    """Tells `progress` roughly how many hundredths are done."""
    progress(0, 100)
    mesh = tetrahedra(geometry)
    progress(10, 100)
    modes = solve_modes(mesh, poisson_ratio, MODES)
    most = MOST_MESH_ELEMENTS if isinstance(geometry, Surface) else MOST_ELEMENTS
    skin = Skin(modes, isinstance(geometry, Revolution), most)
    vertices, triangles, displacements = skin.mesh()
    progress(25, 100)
    sites, strengths = _sources(skin)
    progress(45, 100)
    mirrors = oriented(geometry.mirrors())
    directions = covering_directions(mirrors, np.radians(_DIRECTION_ERROR[type(geometry)]))
    radius = np.linalg.norm(vertices, axis=1).max()
    wavenumbers, table, reach, errors = _table(
        skin, radius, directions, lambda share: progress(45 + int(55 * share), 100)
    )
    progress(100, 100)
    return Solid(
        frequencies=modes.frequencies,
        volume=np.array(modes.volume),
        centre=modes.centre,
        inertia=modes.inertia,
        hull=geometry.hull() - np.append(modes.centre, 0),
        vertices=vertices,
        triangles=triangles,
        displacements=displacements,
        sites=sites,
        strengths=np.stack([strengths.real, strengths.imag], axis=-1),
        mirrors=mirrors,
        directions=directions,
        wavenumbers=wavenumbers,
        table=np.stack([table.real, table.imag], axis=-1),
        reach=reach,
        plane_wave_errors=errors,
    )


def _sources(skin: Skin) -> tuple[np.ndarray, np.ndarray]:
    wavenumbers, directions = SOURCES_BELOW * (chebpts1(_SOURCE_NODES) + 1) / 2, spiral(500)
    boundary, outward = skin.boundary(SOURCES_BELOW)
    fields = [
        bem.far_field(boundary, outward, bem.surface_pressure(boundary, outward, k), k, directions)
        for k in wavenumbers
    ]
    return fit_sources(skin.modes.interior(), wavenumbers, directions, np.array(fields, complex))


def plane_wave_error(approximate: np.ndarray, solved: np.ndarray) -> float:
    """In dB, between far fields [evenly spread directions, modes].

    It is the larger of two errors: the worst in any radiating mode's power, and the RMS in level
    over all modes and directions, each weighted by its share of its mode's power.
    """
    radiating = (np.abs(solved) ** 2).sum(axis=0) > 1e-3 * (np.abs(solved) ** 2).sum(axis=0).max()
    guess, truth = (np.abs(field[:, radiating]) ** 2 + 1e-30 for field in (approximate, solved))
    power = np.abs(10 * np.log10(guess.sum(axis=0) / truth.sum(axis=0))).max()
    level = np.average((10 * np.log10(guess / truth)) ** 2, weights=truth / truth.sum(axis=0))
    return float(max(power, np.sqrt(level)))


def _table(
    skin: Skin, radius: float, directions: np.ndarray, done: Callable[[float], None]
) -> tuple[np.ndarray, ...]:
    # F is the Fourier transform of a source within the radius, so a step of π / radius would
    # determine it. Half of that lets a short kernel interpolate it.
    step = np.pi / 2 / radius
    top = np.maximum(
        skin.modes.frequencies * np.sqrt(_TABULATED_MODULUS) / SPEED_OF_SOUND, _ALWAYS_SOLVED
    )
    count = int((top.max() - SOURCES_BELOW) / step) + LANCZOS_LOBES + 1
    wavenumbers = SOURCES_BELOW + step * np.arange(1 - LANCZOS_LOBES, count)
    everywhere = np.vstack([spiral(_PROBES), directions])
    table = skin.plane_waves(wavenumbers, everywhere)
    errors: list[float] = []
    solvable = wavenumbers[wavenumbers <= skin.highest_wavenumber]
    for node, wavenumber in enumerate(solvable):
        done(node / len(solvable))
        approximate = table[:_PROBES, :, node].copy()
        table[:, :, node] += skin.correction(wavenumber, everywhere)
        errors.append(plane_wave_error(approximate, table[:_PROBES, :, node]))
        if wavenumber >= _ALWAYS_SOLVED and max(errors[-3:]) <= PLANE_WAVE_TOLERANCE:
            break
    top = np.maximum(top, wavenumbers[len(errors) - 1])
    reach = np.minimum(np.searchsorted(wavenumbers, top) + LANCZOS_LOBES, len(wavenumbers))
    table *= np.arange(len(wavenumbers)) < reach[:, None]  # zeros take no room in the file
    return wavenumbers, table[_PROBES:], reach, np.array(errors)
