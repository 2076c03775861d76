"""Free vibration of a solid by finite elements. Offline: needs the `bank` extra.

The solid has unit size, density and Young's modulus; `excitation` scales the results.
"""

from dataclasses import dataclass
from typing import Any

import ngsolve as ng
import numpy as np
import scipy.sparse
import scipy.sparse.linalg

_RIGID_MODES = 6


@dataclass(frozen=True, eq=False)
class Patches:
    """The surface at n points of each of some triangles."""

    positions: np.ndarray  # [triangles, n, 3]
    normals: np.ndarray  # [triangles, n, 3]
    areas: np.ndarray  # [triangles, n] the triangle's area if it were all stretched as it is here
    displacements: np.ndarray  # [triangles, n, modes, 3]

    @property
    def outward(self) -> np.ndarray:
        """Normal displacements [triangles, n, modes]."""
        return np.einsum("tnmx,tnx->tnm", self.displacements, self.normals)


@dataclass(frozen=True, eq=False)
class Modes:
    """A solved solid. Positions are about the centre of mass."""

    frequencies: np.ndarray  # [modes] rad per unit time, ascending
    volume: float
    centre: np.ndarray  # [3] the centre of mass in the mesh's coordinates
    inertia: np.ndarray  # [3] per unit mass, about the mesh's axes
    mesh: Any
    field: Any  # displacements of unit modal mass, [modes * 3] at any point

    def surface(self, shares: np.ndarray, triangles: np.ndarray | slice = slice(None)) -> Patches:
        """Evaluate at the points of boundary triangles given by `shares` [n, 3] of the corners."""
        rule = ng.IntegrationRule([tuple(point[:2]) for point in shares], [0.0] * len(shares))
        layout = (-1, len(shares))
        mapped = self.mesh.MapToAllElements(rule, ng.BND).reshape(layout)[triangles].ravel()
        tangents = ng.specialcf.JacobianMatrix(3, 2)(mapped).reshape(*layout, 3, 2)
        return Patches(
            self._positions(mapped).reshape(*layout, 3),
            ng.specialcf.normal(3)(mapped).reshape(*layout, 3),
            np.linalg.norm(np.cross(tangents[..., 0], tangents[..., 1]), axis=-1) / 2,
            self.field(mapped).reshape(*layout, len(self.frequencies), 3),
        )

    def interior(self) -> np.ndarray:
        """Points [n, 3] spread through the solid."""
        rule = ng.IntegrationRule(ng.TET, 2)
        return self._positions(self.mesh.MapToAllElements(rule, ng.VOL))

    def _positions(self, mapped: np.ndarray) -> np.ndarray:
        return ng.CF((ng.x, ng.y, ng.z))(mapped) - self.centre


def solve_modes(mesh: Any, poisson_ratio: float, count: int) -> Modes:
    """The `count` lowest elastic modes of an NGSolve mesh."""
    # Many elements are small ones, which reach the same accuracy at a lower order.
    order = 4 if mesh.ne <= 1200 else 3 if mesh.ne <= 4500 else 2
    space = ng.VectorH1(mesh, order=order)
    eigenvalues, vectors = _eigenpairs(space, poisson_ratio, count + _RIGID_MODES)
    fields = [ng.GridFunction(space) for _ in range(count)]
    for field, vector in zip(fields, vectors.T[_RIGID_MODES:], strict=True):
        field.vec.FV().NumPy()[:] = vector

    position = ng.CF((ng.x, ng.y, ng.z))
    volume = ng.Integrate(1, mesh, order=8)
    centre = np.array(ng.Integrate(position, mesh, order=8)) / volume
    spread = np.array(
        [ng.Integrate((position[i] - centre[i]) ** 2, mesh, order=8) for i in range(3)]
    )
    inertia = (spread.sum() - spread) / volume
    frequencies = np.sqrt(eigenvalues[_RIGID_MODES:])
    return Modes(frequencies, volume, centre, inertia, mesh, ng.CF(tuple(fields)))


def _eigenpairs(space: Any, poisson_ratio: float, count: int) -> tuple[np.ndarray, np.ndarray]:
    shear = 1 / (2 * (1 + poisson_ratio))
    lame = poisson_ratio / ((1 + poisson_ratio) * (1 - 2 * poisson_ratio))
    u, v = space.TnT()
    strains = ng.InnerProduct(ng.Sym(ng.Grad(u)), ng.Sym(ng.Grad(v)))
    # Adding the mass shifts every eigenvalue by one, so the rigid modes leave no singularity.
    energy = 2 * shear * strains + lame * ng.div(u) * ng.div(v) + u * v
    shifted = ng.BilinearForm(energy * ng.dx, symmetric=True).Assemble()
    mass = ng.BilinearForm(u * v * ng.dx).Assemble()
    inverse = shifted.mat.Inverse(inverse="sparsecholesky")
    load, response = shifted.mat.CreateColVector(), shifted.mat.CreateColVector()

    def solve(vector: np.ndarray) -> np.ndarray:
        load.FV().NumPy()[:] = vector
        response.data = inverse * load
        return response.FV().NumPy().copy()

    size = (space.ndof, space.ndof)
    operator = scipy.sparse.linalg.LinearOperator(size, solve, dtype=float)
    masses = scipy.sparse.csr_array(tuple(np.array(part) for part in mass.mat.CSR()), shape=size)
    masses.eliminate_zeros()
    start = np.random.default_rng(0).standard_normal(space.ndof)
    # The spare pairs keep Lanczos from stopping before it has found every copy of a repeated mode.
    values, vectors = scipy.sparse.linalg.eigsh(
        operator, count + 12, M=masses, sigma=-1.0, OPinv=operator, v0=start, tol=1e-9
    )
    lowest = np.argsort(values)[:count]
    return values[lowest], vectors[:, lowest]
