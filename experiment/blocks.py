"""Blocks: tasks that are asked about the same clips, and how those clips are drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from typing import Literal

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.prior import Prior
from ..stimuli.scenes import Event, EventPrior
from ..stimuli.shapes import Shape
from .recordings import Recording
from .tasks import Task, height_task, material_task, shape_task

Sampler = Callable[[int, np.random.Generator], Sequence[Event | Recording]]

# One of each combination of attributes, in pairs that differ in as many as possible.
_CLEAREST_EXAMPLES = ("cube", "teardrop", "tetrahedron", "sphere", "cone", "cylinder")


@dataclass(frozen=True)
class Block:
    title: str
    instructions: str  # Markdown
    tasks: tuple[Task, ...]
    tests: Sampler
    examples: Sampler
    shows: Literal["shape", "fall"] | None = None  # beside each example
    simulated: bool = True  # whether its clips are of the scene, which models can answer for
    anchors: int = 0  # how many of the first examples stay at hand during the trials
    told: EventPrior | None = None  # what observers know here, if more than the study's prior


def shape_block(prior: Prior) -> Block:
    def examples(count: int, rng: np.random.Generator) -> list[Drop]:
        distinct: dict[tuple, str] = {}
        for name in (*_CLEAREST_EXAMPLES, *prior.shapes):
            if name in prior.shapes:
                distinct.setdefault(_attributes(prior.shapes[name]), name)
        return [prior.sample(rng, name) for name in islice(cycle(distinct.values()), count)]

    return Block(
        "Shape",
        "You will hear an object fall and bounce. Answer three questions about its shape.\n\n"
        "The objects differ in material and fall from different heights.",
        tuple(shape_task(prior, attribute) for attribute in ("edge", "curved", "pointy")),
        partial(_over_shapes, prior),
        examples,
        shows="shape",
    )


def material_block(prior: Prior) -> Block:
    task = material_task(prior)

    def drops(count: int, rng: np.random.Generator) -> list[Drop]:
        classes = over_classes(prior, task, count, rng)
        return [drop.made_of(prior.sample_near(rng, name)) for name, drop in classes]

    *others, last = (
        name.replace("polystyrene", "polystyrene (a hard plastic)") for name in task.options
    )
    instructions = (
        "You will hear an object fall and bounce. Choose what it is made of: "
        f"{', '.join(others)} or {last}.\n\n"
        "The objects may differ in shape, and fall from different heights."
    )
    return Block("Material", instructions, (task,), drops, drops)


def height_block(prior: Prior) -> Block:
    task = height_task(prior)
    low, middle, high = map(prior.heights.at, (0, 0.5, 1))

    def tests(count: int, rng: np.random.Generator) -> list[Drop]:
        spans = {"low": (low, middle), "high": (middle, high)}
        classes = over_classes(prior, task, count, rng)
        return [replace(drop, height=rng.uniform(*spans[name])) for name, drop in classes]

    def examples(count: int, rng: np.random.Generator) -> list[Drop]:
        anchor = prior.sample(rng, "dodecahedron" if "dodecahedron" in prior.shapes else None)
        if "ceramic" in prior.materials:
            anchor = anchor.made_of(prior.materials["ceramic"])
        return [replace(anchor, height=height) for height in (low, high)] + tests(count - 2, rng)

    instructions = (
        f"You will hear an object fall from low ({low:g} to {middle:g} m) "
        f"or from high ({middle:g} to {high:g} m).\n\n"
        "The object is let go at the moment you press Play, so the silence at the start is "
        "informative: the longer it lasts, the higher the fall.\n\n"
        "The lowest and the highest drop stay on the page. Play them whenever you want to compare."
    )
    return Block("Height", instructions, (task,), tests, examples, shows="fall", anchors=2)


BLOCKS = {"shape": shape_block, "material": material_block, "height": height_block}


def _attributes(shape: Shape) -> tuple[bool, bool, bool]:
    return shape.edge, shape.curved, shape.pointy


def _over_shapes(prior: Prior, count: int, rng: np.random.Generator) -> list[Drop]:
    """Every shape equally often, to within one, and each attribute as near to half as it can be.

    A solid without an edge must be curved, so both can be even only without cone and cylinder.
    The two questions would then be one, and so the primitives split about 56 to 44 instead.
    """
    signs = {name: np.where(_attributes(shape), 1, -1) for name, shape in prior.shapes.items()}
    chosen: list[str] = []
    excess = np.zeros(3)
    while len(chosen) < count:
        unused = rng.permutation(list(signs)).tolist()
        while unused and len(chosen) < count:
            best = unused.pop(int(np.argmin([((excess + signs[s]) ** 2).sum() for s in unused])))
            chosen.append(best)
            excess += signs[best]
    return [prior.sample(rng, shape) for shape in chosen]


def over_classes(
    prior: Prior, task: Task, count: int, rng: np.random.Generator
) -> list[tuple[str, Drop]]:
    """Each option equally often, with the shapes spread evenly within each."""
    options = list(islice(cycle(task.options), count))
    drops = {option: _over_shapes(prior, options.count(option), rng) for option in task.options}
    return [(option, drops[option].pop()) for option in options]
