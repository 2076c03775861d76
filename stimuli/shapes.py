"""The 14 primitives and their three attributes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from .errors import unknown
from .geometry import Polyhedron, Revolution

# The mesher cannot close a sharp tip on a curved surface, so tips end in a disc of this radius.
_TIP = 0.005

Geometry = Polyhedron | Revolution


@dataclass(frozen=True, kw_only=True)
class Shape:
    """A shape is `pointy` if it has a tip that is sharper than a cube's corner."""

    edge: bool
    curved: bool
    pointy: bool
    mesh: str | None = None  # the file of a user's own


@dataclass(frozen=True)
class Primitive(Shape):
    geometry: Callable[[], Geometry] = field(repr=False)


def _polyhedron(*vertices: np.ndarray | list) -> Polyhedron:
    points = np.vstack(vertices).astype(float)
    return Polyhedron(points / np.ptp(points, axis=0).max())


def _ring(corners: int, radius: float, z: float = 0.0, phase: float = 0.0) -> np.ndarray:
    turn = phase + 2 * np.pi * np.arange(corners) / corners
    return np.c_[radius * np.cos(turn), radius * np.sin(turn), np.full(corners, z)]


def _lines(*points: tuple[float, float] | np.ndarray) -> tuple[np.ndarray, ...]:
    return tuple(np.array(points[i : i + 2], dtype=float) for i in range(len(points) - 1))


def _arc(centre: tuple[float, float], radius: float, start: float, stop: float) -> np.ndarray:
    turn = np.linspace(start, stop, 25)
    return (np.array(centre) + radius * np.c_[np.cos(turn), np.sin(turn)]).round(12)


def _tetrahedron() -> Geometry:
    return _polyhedron(_ring(3, 1), [0, 0, np.sqrt(2)])


def _octahedron() -> Geometry:
    return _polyhedron(np.eye(3), -np.eye(3))


def _cube() -> Geometry:
    return _polyhedron(list(product((-1, 1), repeat=3)))


def _dodecahedron() -> Geometry:
    golden = (1 + np.sqrt(5)) / 2
    rectangle = [(0, a / golden, b * golden) for a, b in product((-1, 1), repeat=2)]
    rectangles = [np.roll(rectangle, turn, axis=1) for turn in range(3)]
    return _polyhedron(list(product((-1, 1), repeat=3)), *rectangles)


def _pyramid() -> Geometry:
    return _polyhedron(_ring(4, 0.8 / np.sqrt(2), phase=np.pi / 4), [0, 0, 1])


def _bipyramid() -> Geometry:
    return _polyhedron(_ring(6, 0.3), [0, 0, 0.5], [0, 0, -0.5])


def _cone() -> Geometry:
    outline = _lines((0, 0), (0.4, 0), (_TIP, 1), (0, 1))
    return Revolution(outline, np.array([[0.4, 0, 0], [0, 1, 0]]))


def _cylinder() -> Geometry:
    outline = _lines((0, -0.5), (0.35, -0.5), (0.35, 0.5), (0, 0.5))
    return Revolution(outline, np.array([[0.35, -0.5, 0], [0.35, 0.5, 0]]))


def _sphere() -> Geometry:
    return Revolution((_arc((0, 0), 0.5, -np.pi / 2, np.pi / 2),), np.array([[0, 0, 0.5]]))


def _disc() -> Geometry:
    rim = _arc((0.3, 0), 0.2, -np.pi / 2, np.pi / 2)
    outline = (*_lines((0, -0.2), rim[0]), rim, *_lines(rim[-1], (0, 0.2)))
    return Revolution(outline, np.array([[0.3, 0, 0.2]]))


def _capsule() -> Geometry:
    bottom, top = _arc((0, -0.25), 0.25, -np.pi / 2, 0), _arc((0, 0.25), 0.25, 0, np.pi / 2)
    outline = (bottom, *_lines(bottom[-1], top[0]), top)
    return Revolution(outline, np.array([[0, -0.25, 0.25], [0, 0.25, 0.25]]))


def _torus() -> Geometry:
    halves = _arc((0.33, 0), 0.17, -np.pi, 0), _arc((0.33, 0), 0.17, 0, np.pi)
    return Revolution(halves, np.array([[0.33, 0, 0.17]]))


def _teardrop() -> Geometry:
    radius, tip = 0.32, 0.68
    bulb = _arc((0, 0), radius, -np.pi / 2, np.arcsin((radius - _TIP) / tip))
    outline = (bulb, *_lines(bulb[-1], (_TIP, tip), (0, tip)))
    return Revolution(outline, np.array([[0, 0, radius], [0, tip - _TIP, _TIP]]))


def _spindle() -> Geometry:
    radius = 0.22
    tangent = np.arcsin((radius - _TIP) / 0.5)
    waist = _arc((0, 0), radius, -tangent, tangent)
    bottom, top = (
        _lines((0, -0.5), (_TIP, -0.5), waist[0]),
        _lines(waist[-1], (_TIP, 0.5), (0, 0.5)),
    )
    core = np.array([[0, _TIP - 0.5, _TIP], [0, 0, radius], [0, 0.5 - _TIP, _TIP]])
    return Revolution((*bottom, waist, *top), core)


SHAPES = {
    "tetrahedron": Primitive(_tetrahedron, edge=True, curved=False, pointy=True),
    "octahedron": Primitive(_octahedron, edge=True, curved=False, pointy=True),
    "pyramid": Primitive(_pyramid, edge=True, curved=False, pointy=True),
    "bipyramid": Primitive(_bipyramid, edge=True, curved=False, pointy=True),
    "cube": Primitive(_cube, edge=True, curved=False, pointy=False),
    "dodecahedron": Primitive(_dodecahedron, edge=True, curved=False, pointy=False),
    "cone": Primitive(_cone, edge=True, curved=True, pointy=True),
    "cylinder": Primitive(_cylinder, edge=True, curved=True, pointy=False),
    "teardrop": Primitive(_teardrop, edge=False, curved=True, pointy=True),
    "spindle": Primitive(_spindle, edge=False, curved=True, pointy=True),
    "sphere": Primitive(_sphere, edge=False, curved=True, pointy=False),
    "disc": Primitive(_disc, edge=False, curved=True, pointy=False),
    "capsule": Primitive(_capsule, edge=False, curved=True, pointy=False),
    "torus": Primitive(_torus, edge=False, curved=True, pointy=False),
}


def shape_named(name: str) -> Primitive:
    if name not in SHAPES:
        raise unknown("shape", name, SHAPES)
    return SHAPES[name]
