"""A solved solid, and its file."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from .files import replacing

MODES = 60
POISSON_RATIO = 0.3  # of the bank, and of anything for which none is given
SPEED_OF_SOUND = 343.0  # m/s
# Wavenumbers are in units of 1 / size. With a as half the size, ka is half of such a wavenumber.
SOURCES_BELOW = 12.0
LANCZOS_LOBES = 3  # nodes on each side from which a table is interpolated

# Bits of mantissa that a file keeps. Five cost 0.6% RMS, and the zeros after them compress.
_PRECISION = {"displacements": 7, "strengths": 10, "table": 5}


@dataclass(frozen=True, eq=False)
class Solid:
    """All that it takes to drop a solid and hear it, at any size and modulus.

    Lengths are in units of the solid's size, about its centre of mass, on its principal axes.
    """

    frequencies: np.ndarray  # [modes] angular frequency × size / sqrt(E/ρ)
    volume: np.ndarray  # []
    centre: np.ndarray  # [3] the centre of mass in the coordinates of the shape's geometry
    inertia: np.ndarray  # [3] per unit mass
    hull: np.ndarray  # [balls, 4] centres and radii; their convex hull meets the floor
    vertices: np.ndarray  # [vertices, 3] of the surface
    triangles: np.ndarray  # [triangles, 3], anticlockwise from outside
    displacements: np.ndarray  # [vertices, 3, modes] at unit modal mass
    sites: np.ndarray  # [sites, 3] of the equivalent sources
    strengths: np.ndarray  # [modes, terms, sites, 4, 2] real and imaginary
    mirrors: np.ndarray  # [mirrors, 3] normals of the planes of symmetry
    directions: np.ndarray  # [directions, 3] on the positive side of every mirror
    wavenumbers: np.ndarray  # [nodes] evenly spaced; node LANCZOS_LOBES - 1 is SOURCES_BELOW
    table: np.ndarray  # [directions, modes, nodes, 2] the far field, real and imaginary
    reach: np.ndarray  # [modes] how many nodes of the table are filled
    plane_wave_errors: np.ndarray  # [solved nodes] dB; later nodes are plane waves alone

    @cached_property
    def centroids(self) -> np.ndarray:
        """Centres of the triangles, [3, triangles]."""
        return np.ascontiguousarray(self.vertices[self.triangles].mean(axis=1).T, dtype=np.float32)

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays |= {name: _rounded(arrays[name], bits) for name, bits in _PRECISION.items()}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Solid":
        with np.load(path) as stored:
            arrays = dict(stored)
        unpacked = {name: arrays[name].astype(np.float32, order="C") for name in _PRECISION}
        return cls(**arrays | unpacked)


def _rounded(values: np.ndarray, bits: int) -> np.ndarray:
    mantissas, exponents = np.frexp(values)
    return np.ldexp(np.rint(mantissas * 2 ** (bits + 1)), exponents - bits - 1).astype(np.float16)
