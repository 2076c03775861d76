"""Telling a low fall from a high one."""

from dataclasses import replace

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.prior import Prior
from .balance import over_classes
from .tasks import Block, Task


def height_block(prior: Prior) -> Block:
    low, middle, high = map(prior.heights.at, (0, 0.5, 1))
    task = Task(
        "height",
        "Height",
        "Did it fall from low or from high?",
        ("low", "high"),
        lambda drop: "low" if drop.height < middle else "high",
    )

    def tests(count: int, rng: np.random.Generator) -> list[Drop]:
        spans = {"low": (low, middle), "high": (middle, high)}
        classes = over_classes(prior, task.options, count, rng)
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
