"""Tetrahedra for the finite elements. Offline: needs the `bank` extra."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import ngsolve as ng
import numpy as np
from netgen import meshing, occ

from .errors import InputError
from .geometry import Geometry, Polyhedron, Revolution, Surface

_CURVE_ORDER = 4
_MOST_SURFACE_TRIANGLES = 4000
# How far the tetrahedra's surface may be from a user's, as a share of its diagonal.
_ENVELOPES = (0.0015, 0.004, 0.01)
_VOLUME_ERROR = 0.03
_PATIENCE = 300  # s
_FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])


def tetrahedra(geometry: Geometry) -> Any:
    """An NGSolve mesh of the solid."""
    if isinstance(geometry, Surface):
        return _fill(geometry)
    body = _body(geometry)
    spacing = 0.24 * body.mass ** (1 / 3)
    mesh = ng.Mesh(occ.OCCGeometry(body).GenerateMesh(maxh=spacing, curvaturesafety=1, grading=0.7))
    mesh.Curve(_CURVE_ORDER)
    return mesh


def _body(geometry: Polyhedron | Revolution) -> Any:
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


def _fill(surface: Surface) -> Any:
    """Mesh with fTetWild (Hu et al. 2020). Netgen crashes or hangs on many ordinary STL files."""
    for envelope in _ENVELOPES:
        points, cells = _run_ftetwild(surface, envelope)
        volumes = np.linalg.det(points[cells[:, 1:]] - points[cells[:, :1]]) / 6
        cells[volumes < 0] = cells[volumes < 0][:, [1, 0, 2, 3]]
        faces = cells[:, _FACES].reshape(-1, 3)
        _, first, uses = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
        outside = faces[first[uses == 1]]
        wanted = np.linalg.det(surface.vertices[surface.triangles]).sum() / 6
        if abs(np.abs(volumes).sum() / wanted - 1) > _VOLUME_ERROR:
            raise InputError("its walls are too thin, or cross each other; thicken or repair it")
        if len(outside) <= _MOST_SURFACE_TRIANGLES:
            mesh = meshing.Mesh(dim=3)
            mesh.AddPoints(points)
            mesh.Add(meshing.FaceDescriptor(surfnr=1, domin=1, bc=1))
            mesh.AddElements(3, 1, np.ascontiguousarray(cells[:, [1, 0, 2, 3]], np.int32), base=0)
            mesh.AddElements(2, 1, np.ascontiguousarray(outside, np.int32), base=0)
            return ng.Mesh(mesh)
    raise InputError(
        f"it is too intricate: {_MOST_SURFACE_TRIANGLES} triangles cannot follow it to within "
        f"{_ENVELOPES[-1]:.0%} of its size; smooth away fine detail"
    )


def _run_ftetwild(surface: Surface, envelope: float) -> tuple[np.ndarray, np.ndarray]:
    # In a process and folder of its own: it prints, leaves files behind and cannot be interrupted.
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "mesh.npz")
        np.savez(exchange, vertices=surface.vertices, triangles=surface.triangles)
        command = [sys.executable, "-m", f"{__package__}.ftetwild", str(exchange), str(envelope)]
        try:
            subprocess.run(command, cwd=folder, capture_output=True, timeout=_PATIENCE, check=True)
        except subprocess.SubprocessError:
            raise InputError("the mesher crashed or gave up on it; simplify or repair it") from None
        with np.load(exchange) as meshed:
            return meshed["points"], meshed["cells"]
