"""Free vibration of a solid by finite elements. Offline: needs the `bank` extra.

The solid has unit size, density and Young's modulus; `bank.Solid` scales the results.
"""

from dataclasses import dataclass
from typing import Any

import ngsolve as ng
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
from netgen import occ

from .geometry import Geometry, Polyhedron

POISSON_RATIO = 0.3
_RIGID_MODES = 6
_ORDER = 4


@dataclass(frozen=True, eq=False)
class Modes:
    """A solved solid. Positions are about the centre of mass."""

    frequencies: np.ndarray  # [modes] rad per unit time, ascending
    volume: float
    centre: np.ndarray  # [3] the centre of mass in the geometry's coordinates
    inertia: np.ndarray  # [3] per unit mass, about the geometry's axes
    mesh: Any
    field: Any  # displacements of unit modal mass, [modes * 3] at any point

    def surface(self, points: np.ndarray) -> tuple[np.ndarray, ...]:
        """Evaluate on every boundary triangle at `points` [n, 2] of the reference triangle.

        Returns positions [triangles, n, 3], normals [triangles, n, 3] whose length is the ratio
        of true to reference area, and displacements [triangles, n, modes, 3].
        """
        rule = ng.IntegrationRule([tuple(point) for point in points], [0.0] * len(points))
        mapped = self.mesh.MapToAllElements(rule, ng.BND)
        layout = (-1, len(points))
        tangents = ng.specialcf.JacobianMatrix(3, 2)(mapped).reshape(*layout, 3, 2)
        stretch = np.linalg.norm(np.cross(tangents[..., 0], tangents[..., 1]), axis=-1)
        normals = ng.specialcf.normal(3)(mapped).reshape(*layout, 3) * stretch[..., None]
        positions = ng.CF((ng.x, ng.y, ng.z))(mapped).reshape(*layout, 3) - self.centre
        return positions, normals, self.field(mapped).reshape(*layout, len(self.frequencies), 3)


def solve_modes(geometry: Geometry, count: int) -> Modes:
    """The `count` lowest elastic modes."""
    body = _body(geometry)
    spacing = 0.24 * body.mass ** (1 / 3)
    mesh = ng.Mesh(occ.OCCGeometry(body).GenerateMesh(maxh=spacing, curvaturesafety=1, grading=0.7))
    mesh.Curve(_ORDER)
    space = ng.VectorH1(mesh, order=_ORDER)
    eigenvalues, vectors = _eigenpairs(space, count + _RIGID_MODES)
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


def _eigenpairs(space: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    shear = 1 / (2 * (1 + POISSON_RATIO))
    lame = POISSON_RATIO / ((1 + POISSON_RATIO) * (1 - 2 * POISSON_RATIO))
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


def _body(geometry: Geometry) -> Any:
    if isinstance(geometry, Polyhedron):
        body = occ.Box((-2, -2, -2), (2, 2, 2))
        for face in geometry.faces():
            a, b, c = geometry.vertices[face[:3]]
            body *= occ.HalfSpace(tuple(a), tuple(np.cross(b - a, c - a)))
        return body
    edges = []
    for piece in geometry.pieces:
        points = [occ.Pnt(radius, 0, z) for radius, z in piece]
        edges.append(occ.Segment(*points) if len(points) == 2 else occ.SplineInterpolation(points))
    (first_radius, first_z), (_, last_z) = geometry.outline()[[0, -1]]
    if first_radius == 0:
        edges.append(occ.Segment(occ.Pnt(0, 0, last_z), occ.Pnt(0, 0, first_z)))
    return occ.Face(occ.Wire(edges)).Revolve(occ.Axis((0, 0, 0), occ.Z), 360)
