"""Solved solids: the shipped bank of primitives, and a cache of everything else."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from .errors import InputError, require_extra
from .files import cache_folder, file_digest
from .parallel import Progress, parallel_map, silent
from .shapes import SHAPES, shape_named
from .solid import POISSON_RATIO, Solid

MESH_SUFFIXES = (".stl", ".obj", ".ply")
_LARGEST_MESH = 150_000_000  # bytes


class Body(NamedTuple):
    """What decides a solid's modes: a primitive or else a mesh file, and Poisson's ratio."""

    shape: str
    poisson_ratio: float = POISSON_RATIO
    mesh: str | None = None


def solid(shape: str, poisson_ratio: float = POISSON_RATIO, mesh: str | None = None) -> Solid:
    """From the bank or the cache. Anything in neither is solved first, which takes minutes."""
    return _load(Body(shape, poisson_ratio, mesh), mesh and mesh_digest(mesh))


def solve_missing(bodies: Iterable[Body], progress: Progress = silent) -> None:
    """Fill the cache ahead of use, with progress."""
    _solve_all({_file(body): body for body in set(bodies)}, None, progress)


def build_bank(
    folder: Path | str,
    shapes: Iterable[str] = (),
    jobs: int | None = None,
    progress: Progress = silent,
) -> int:
    """Solve the primitives that `folder` does not hold yet, one file each, and count them."""
    chosen = list(shapes) or list(SHAPES)
    for shape in chosen:
        shape_named(shape)
    return _solve_all(
        {Path(folder, f"{shape}.npz"): Body(shape) for shape in chosen}, jobs, progress
    )


@cache
def bank_folder() -> Path:
    return Path(os.environ.get("CLONK_BANK") or Path(__file__).with_name("bank_data"))


@cache
def bank_digest() -> str:
    """Identifies the bank in use."""
    digest = hashlib.sha256()
    for shape in SHAPES:
        digest.update((bank_folder() / f"{shape}.npz").read_bytes())
    return digest.hexdigest()[:16]


def mesh_digest(mesh: str) -> str:
    """Identifies a mesh file by its contents."""
    if not mesh.lower().endswith(MESH_SUFFIXES):
        raise InputError(f"{mesh}: a mesh must be an STL, OBJ or PLY file")
    if Path(mesh).stat().st_size > _LARGEST_MESH:
        raise InputError(f"{mesh}: it is larger than {_LARGEST_MESH // 10**6} MB; simplify it")
    return file_digest(mesh)


@lru_cache(maxsize=64)
def _load(body: Body, contents: str | None) -> Solid:
    solve_missing([body])
    return Solid.load(_file(body))


def _file(body: Body) -> Path:
    if body.mesh is None:
        shape_named(body.shape)
        if body.poisson_ratio == POISSON_RATIO:
            return bank_folder() / f"{body.shape}.npz"
    name = body.shape if body.mesh is None else mesh_digest(body.mesh)
    # A new solver comes with a new bank, so the bank's digest retires what the old one made.
    return cache_folder() / bank_digest() / f"{name}-{float(body.poisson_ratio)}.npz"


def _solve_all(bodies: dict[Path, Body], jobs: int | None, progress: Progress) -> int:
    missing = [(file, body) for file, body in bodies.items() if not file.exists()]
    if missing:
        require_extra("bank", "solving a shape")
    if len(missing) == 1:
        _solve(progress, missing[0])
    elif missing:
        progress("Solving shapes", 0, len(missing))
        for done, _ in enumerate(
            parallel_map(partial(_solve, silent), missing, len(missing), jobs), 1
        ):
            progress("Solving shapes", done, len(missing))
    return len(missing)


def _solve(progress: Progress, job: tuple[Path, Body]) -> None:
    from .mesh_file import read_surface

    file, body = job
    try:
        geometry = read_surface(Path(body.mesh)) if body.mesh else SHAPES[body.shape].geometry()
        from .solve import solve_solid  # after the mesh's checks, so that a refusal is quick

        file.parent.mkdir(parents=True, exist_ok=True)
        solve_solid(geometry, body.poisson_ratio, partial(progress, f"Solving {body.shape}")).save(
            file
        )
    except InputError as error:
        raise InputError(f"{body.mesh or body.shape}: {error}") from None
