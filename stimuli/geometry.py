"""The kinds of solid: polyhedra, solids of revolution and users' surfaces.

Lengths are in units of the solid's size, its longest extent along its own axes.
"""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

_MERIDIANS = 48
_RIM_POINTS = 256
_HULL_POINTS = 2000
_MIRRORS_OF_REVOLUTION = 180


@dataclass(frozen=True, eq=False)
class Polyhedron:
    """The convex hull of `vertices` [n, 3]."""

    vertices: np.ndarray

    def faces(self) -> list[list[int]]:
        """Vertex indices of each face, anticlockwise from outside."""
        faces = {}
        for a, b, c in combinations(self.vertices, 3):
            normal = np.cross(b - a, c - a)
            heights = (self.vertices - a) @ normal
            if heights.max() > 1e-9 and heights.min() < -1e-9:
                continue
            corners = np.flatnonzero(np.abs(heights) < 1e-9)
            outward = -np.sign(heights.sum()) * normal / np.linalg.norm(normal)
            spokes = self.vertices[corners] - self.vertices[corners].mean(axis=0)
            turn = np.arctan2(np.cross(spokes[0], spokes) @ outward, spokes @ spokes[0])
            faces[tuple(corners)] = corners[np.argsort(turn)].tolist()
        return list(faces.values())

    def mesh(self) -> tuple[np.ndarray, list[list[int]]]:
        """Vertices [n, 3] and polygons, for drawing."""
        return self.vertices, self.faces()

    def hull(self) -> np.ndarray:
        """Balls [n, 4], as centre and radius, whose convex hull is the solid's."""
        return np.c_[self.vertices, np.zeros(len(self.vertices))]

    def mirrors(self) -> np.ndarray:
        """Unit normals [n, 3] of the planes of symmetry."""
        points = self.vertices - self.vertices.mean(axis=0)
        found: list[np.ndarray] = []
        for a, b in combinations(points, 2):
            normal = (a - b) / np.linalg.norm(a - b)
            image = points - 2 * np.outer(points @ normal, normal)
            gaps = np.linalg.norm(image[:, None] - points, axis=2).min(axis=1)
            if gaps.max() < 1e-9 and all(abs(normal @ other) < 1 - 1e-9 for other in found):
                found.append(normal)
        return np.array(found)


@dataclass(frozen=True, eq=False)
class Revolution:
    """An outline turned about the z axis.

    `pieces` are the outline's smooth parts, each [n, 2] as (radius, z), anticlockwise: two
    points make a straight line and more make a spline. `core` [n, 3] lists the discs
    (radius, z, own radius) whose convex hull is the outline's. Colliding with these, and not
    with a mesh, lets a smooth solid roll without the rattle of facets.
    """

    pieces: tuple[np.ndarray, ...]
    core: np.ndarray

    def outline(self) -> np.ndarray:
        """All points of the outline [n, 2]."""
        return np.vstack([self.pieces[0][:1], *(piece[1:] for piece in self.pieces)])

    def mesh(self) -> tuple[np.ndarray, list[list[int]]]:
        """Vertices [n, 3] and polygons, for drawing."""
        vertices = _turn(self.outline(), _MERIDIANS)
        rings = np.arange(len(vertices)).reshape(-1, _MERIDIANS)
        quads = [np.c_[a, np.roll(a, -1), np.roll(b, -1), b] for a, b in pairwise(rings)]
        return vertices, np.vstack(quads).tolist()

    def hull(self) -> np.ndarray:
        """Balls [n, 4], as centre and radius, whose convex hull is the solid's."""
        centres = _turn(self.core[:, :2], _RIM_POINTS).round(12) + 0.0
        return np.unique(np.c_[centres, np.repeat(self.core[:, 2], _RIM_POINTS)], axis=0)

    def mirrors(self) -> np.ndarray:
        """Unit normals [n, 3] of planes of symmetry: those through the axis, every degree."""
        turn = np.pi * np.arange(_MIRRORS_OF_REVOLUTION) / _MIRRORS_OF_REVOLUTION
        normals = np.c_[np.cos(turn), np.sin(turn), np.zeros_like(turn)]
        outline = self.outline()
        if np.allclose(outline[::-1] * [1, -1], outline):
            return np.vstack([normals, [0, 0, 1]])
        return normals


@dataclass(frozen=True, eq=False)
class Surface:
    """A user's closed mesh: `vertices` [n, 3] and `triangles` [n, 3] that face outwards."""

    vertices: np.ndarray
    triangles: np.ndarray

    def hull(self) -> np.ndarray:
        """Balls [n, 4], as centre and radius, whose convex hull is the solid's."""
        from .symmetry import spiral

        farthest = np.unique([(self.vertices @ way).argmax() for way in spiral(_HULL_POINTS)])
        return np.c_[self.vertices[farthest], np.zeros(len(farthest))]

    def mirrors(self) -> np.ndarray:
        """No symmetry is assumed."""
        return np.empty((0, 3))


Geometry = Polyhedron | Revolution | Surface


def _turn(outline: np.ndarray, meridians: int) -> np.ndarray:
    turn = 2 * np.pi * np.arange(meridians) / meridians
    radius, z = outline[:, :1], outline[:, 1:]
    rings = np.broadcast_arrays(radius * np.cos(turn), radius * np.sin(turn), z)
    return np.stack(rings, axis=-1).reshape(-1, 3)
