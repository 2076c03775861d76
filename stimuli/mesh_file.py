"""Reading a user's STL, OBJ or PLY file as a solid. Needs the `bank` extra."""

from pathlib import Path

import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .errors import InputError
from .geometry import Surface

MOST_TRIANGLES = 500_000
_THINNEST = 0.004  # mean thickness, as a share of the size


def read_surface(path: Path) -> Surface:
    """The solid at unit size, about its centre of mass and on its principal axes."""
    try:
        with np.errstate(all="ignore"):
            loaded = trimesh.load_mesh(path, process=False, skip_materials=True)
    except Exception:  # each of trimesh's parsers fails in a way of its own
        raise InputError(
            f"it cannot be read as {path.suffix[1:].upper()}; export it again"
        ) from None
    if len(loaded.faces) == 0:
        raise InputError("it holds no triangles")
    if len(loaded.faces) > MOST_TRIANGLES:
        raise InputError(
            f"it has {len(loaded.faces)} triangles; simplify it to {MOST_TRIANGLES} or fewer"
        )
    if not np.isfinite(loaded.vertices).all() or loaded.faces.max() >= len(loaded.vertices):
        raise InputError("some of its vertices are missing or not numbers")
    used = loaded.vertices[np.unique(loaded.faces)]
    spread = np.linalg.svd(used - used.mean(axis=0), compute_uv=False)
    if len(spread) < 3 or spread[2] <= 1e-6 * spread[0]:
        raise InputError("it is flat; give it a thickness")

    # Building it anew joins the vertices that a file repeats for normals or textures.
    mesh = trimesh.Trimesh(
        (loaded.vertices - used.mean(axis=0)) / np.ptp(used, axis=0).max(), loaded.faces
    )
    mesh.update_faces(mesh.unique_faces() & (np.diff(np.sort(mesh.faces)) > 0).all(axis=1))
    mesh.remove_unreferenced_vertices()
    uses = np.bincount(mesh.edges_unique_inverse)
    if (uses == 1).any():
        raise InputError(f"it is open: {(uses == 1).sum()} edges border a hole; close the holes")
    if (uses > 2).any():
        raise InputError(f"{(uses > 2).sum()} of its edges join more than two faces; repair it")
    if mesh.body_count > 1:
        raise InputError(f"it has {mesh.body_count} separate surfaces; join them into one solid")
    _orient(mesh)
    if 2 * mesh.volume / mesh.area < _THINNEST:
        raise InputError(f"it is flat or too thin; its walls must be {_THINNEST:.1%} of its size")

    axes = np.linalg.eigh(mesh.moment_inertia)[1]
    axes[:, 0] *= np.sign(np.linalg.det(axes))
    off_diagonal = mesh.moment_inertia - np.diag(np.diag(mesh.moment_inertia))
    if np.abs(off_diagonal).max() < 1e-4 * np.trace(mesh.moment_inertia):
        axes = np.eye(3)  # they are principal already, and a cube's could come out as any others
    return Surface(np.array(mesh.vertices - mesh.center_mass) @ axes, np.array(mesh.faces))


def _orient(mesh: trimesh.Trimesh) -> None:
    """Turn every face outwards. Trimesh's own repair needs networkx, and minutes for a scan."""
    count = len(mesh.faces)
    a, b = np.argsort(mesh.edges_unique_inverse).reshape(-1, 2).T
    clash = (mesh.edges[a, 0] == mesh.edges[b, 0]) * count
    # Node f is face f as it is, and node f + count is that face flipped.
    links = np.r_[a // 3, a // 3 + count], np.r_[b // 3 + clash, b // 3 + count - clash]
    _, sides = connected_components(coo_array((np.ones(2 * len(a)), links), (2 * count,) * 2))
    faces = np.where((sides[:count] != sides[0])[:, None], mesh.faces[:, ::-1], mesh.faces)
    mesh.faces = faces[:, ::-1] if np.linalg.det(mesh.vertices[faces]).sum() < 0 else faces
