"""The bank: each primitive solved once, at unit size and modulus, and shipped with the package."""

import hashlib
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from .files import replacing
from .shapes import SHAPES, shape_named

BANK = Path(__file__).with_name("bank_data")
MODES = 60
SPEED_OF_SOUND = 343.0  # m/s
HIGHEST_MODULUS = 36e6  # m²/s²; the radiation tables reach this far
LANCZOS_LOBES = 3  # nodes on each side from which a radiation table is interpolated

_HALF_PRECISION = ("displacements", "radiation")


@dataclass(frozen=True, eq=False)
class Solid:
    """All that it takes to drop a solid and hear it.

    Lengths are in units of the solid's size, about its centre of mass, on its principal axes.
    """

    frequencies: np.ndarray  # [modes] angular frequency × size / sqrt(E/ρ)
    volume: np.ndarray  # []
    centre: np.ndarray  # [3] the centre of mass in the coordinates of the shape's geometry
    inertia: np.ndarray  # [3] per unit mass
    hull: np.ndarray  # [balls, 4] centres and radii; their convex hull meets the floor
    vertices: np.ndarray  # [vertices, 3] of the surface
    triangles: np.ndarray  # [triangles, 3]
    displacements: np.ndarray  # [vertices, 3, modes] at unit modal mass
    mirrors: np.ndarray  # [mirrors, 3] normals of the planes of symmetry
    directions: np.ndarray  # [directions, 3] on the positive side of every mirror
    wavenumber_step: np.ndarray  # [] node n is at wavenumber (n - LANCZOS_LOBES + 1) × this
    radiation: np.ndarray  # [directions, modes, nodes, 2] far field, real and imaginary

    @cached_property
    def centroids(self) -> np.ndarray:
        """Centres of the triangles, [3, triangles]."""
        return np.ascontiguousarray(self.vertices[self.triangles].mean(axis=1).T, dtype=np.float32)

    def save(self, path: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays |= {name: arrays[name].astype(np.float16) for name in _HALF_PRECISION}
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Solid":
        with np.load(path) as stored:
            arrays = dict(stored)
        return cls(**arrays | {name: arrays[name].astype(np.float32) for name in _HALF_PRECISION})


@cache
def solid(shape: str) -> Solid:
    """A primitive from the shipped bank."""
    shape_named(shape)
    return Solid.load(BANK / f"{shape}.npz")


@cache
def bank_digest() -> str:
    """Identifies the shipped bank."""
    digest = hashlib.sha256()
    for shape in SHAPES:
        digest.update((BANK / f"{shape}.npz").read_bytes())
    return digest.hexdigest()[:16]
