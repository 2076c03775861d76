"""Blocks: tasks that are asked about the same clips, and how those clips are drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Literal

import numpy as np

from ..stimuli.drop import TABLE_2, Drop, sample_drop, sample_near
from ..stimuli.shapes import SHAPES
from .tasks import CURVED, EDGE, HEIGHT, LOW_BELOW, MATERIAL, POINTY, Task

Sampler = Callable[[int, np.random.Generator], list[Drop]]


@dataclass(frozen=True)
class Block:
    title: str
    instructions: tuple[str, ...]  # paragraphs
    tasks: tuple[Task, ...]
    tests: Sampler
    examples: Sampler
    shows: Literal["shape", "fall"] | None = None  # beside each example
    anchors: int = 0  # how many of the first examples stay at hand during the trials


def _balanced_shapes(count: int, rng: np.random.Generator) -> list[str]:
    """Every shape equally often, to within one, and each attribute as near to half as it can be.

    A solid without an edge must be curved, so both can be even only without cone and cylinder.
    The two questions would then be one, and so the split is about 56 to 44 instead.
    """
    signs = {name: np.where([s.edge, s.curved, s.pointy], 1, -1) for name, s in SHAPES.items()}
    chosen: list[str] = []
    excess = np.zeros(3)
    while len(chosen) < count:
        unused = rng.permutation(list(SHAPES)).tolist()
        while unused and len(chosen) < count:
            best = unused.pop(int(np.argmin([((excess + signs[s]) ** 2).sum() for s in unused])))
            chosen.append(best)
            excess += signs[best]
    return chosen


def _shape_tests(count: int, rng: np.random.Generator) -> list[Drop]:
    return [replace(sample_drop(rng), shape=shape) for shape in _balanced_shapes(count, rng)]


def _shape_examples(count: int, rng: np.random.Generator) -> list[Drop]:
    """Each combination of attributes in turn, in pairs that differ in as many as possible."""
    shapes = cycle(("cube", "teardrop", "tetrahedron", "sphere", "cone", "cylinder"))
    return [replace(sample_drop(rng), shape=shape) for shape in islice(shapes, count)]


def _classes(task: Task, count: int, rng: np.random.Generator) -> list[tuple[str, Drop]]:
    """Each option equally often, with the shapes spread evenly within each."""
    options = list(islice(cycle(task.options), count))
    drops = {option: _shape_tests(options.count(option), rng) for option in task.options}
    return [(option, drops[option].pop()) for option in options]


def _material_tests(count: int, rng: np.random.Generator) -> list[Drop]:
    return [drop.made_of(sample_near(name, rng)) for name, drop in _classes(MATERIAL, count, rng)]


def _height_tests(count: int, rng: np.random.Generator) -> list[Drop]:
    spans = {"low": (TABLE_2["height"].low, LOW_BELOW), "high": (LOW_BELOW, TABLE_2["height"].high)}
    return [
        replace(drop, height=rng.uniform(*spans[name]))
        for name, drop in _classes(HEIGHT, count, rng)
    ]


def _height_examples(count: int, rng: np.random.Generator) -> list[Drop]:
    anchor = replace(sample_drop(rng), shape="dodecahedron").made_of("ceramic")
    extremes = TABLE_2["height"].low, TABLE_2["height"].high
    return [replace(anchor, height=height) for height in extremes] + _height_tests(count - 2, rng)


BLOCKS = {
    "shape": Block(
        "Shape",
        (
            "You will hear an object fall and bounce. Answer three questions about its shape.",
            "The objects are made of many materials and fall from different heights.",
        ),
        (EDGE, CURVED, POINTY),
        tests=_shape_tests,
        examples=_shape_examples,
        shows="shape",
    ),
    "material": Block(
        "Material",
        (
            "You will hear an object fall and bounce. Choose what it is made of: steel, ceramic, "
            "polystyrene (a hard plastic) or wood.",
            "The objects have many shapes and fall from different heights.",
        ),
        (MATERIAL,),
        tests=_material_tests,
        examples=_material_tests,
    ),
    "height": Block(
        "Height",
        (
            "You will hear an object fall from low (1 to 1.5 m) or from high (1.5 to 2 m).",
            "The object is let go at the moment you press Play, so the silence at the start is "
            "informative: the longer it lasts, the higher the fall.",
            "The lowest and the highest drop stay on the page. Play them whenever you want to "
            "compare.",
        ),
        (HEIGHT,),
        tests=_height_tests,
        examples=_height_examples,
        shows="fall",
        anchors=2,
    ),
}
