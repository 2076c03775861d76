"""Three judgements of a falling object's shape."""

from functools import partial
from itertools import cycle, islice

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.prior import Prior
from ..stimuli.shapes import SHAPES
from .balance import attributes, over_shapes
from .tasks import Block, Task

# The question, its explanation, and primitives to picture it.
_ATTRIBUTES = {
    "edge": (
        "Does it have an edge?",
        "An edge is a sharp line where two surfaces meet.",
        ("cube", "cylinder", "pyramid", "sphere", "torus", "teardrop"),
    ),
    "curved": (
        "Does it have a curved surface?",
        "Any rounded part counts, even if other parts are flat.",
        ("sphere", "cone", "capsule", "cube", "octahedron", "dodecahedron"),
    ),
    "pointy": (
        "Is it pointy?",
        "A pointy object has a tip that is sharper than the corner of a cube.",
        ("tetrahedron", "cone", "spindle", "cube", "cylinder", "disc"),
    ),
}
# One of each combination of attributes, in pairs that differ in as many as possible.
_CLEAREST_EXAMPLES = ("cube", "teardrop", "tetrahedron", "sphere", "cone", "cylinder")


def shape_block(prior: Prior) -> Block:
    def examples(count: int, rng: np.random.Generator) -> list[Drop]:
        distinct: dict[tuple, str] = {}
        for name in (*_CLEAREST_EXAMPLES, *prior.shapes):
            if name in prior.shapes:
                distinct.setdefault(attributes(prior.shapes[name]), name)
        return [prior.sample(rng, name) for name in islice(cycle(distinct.values()), count)]

    return Block(
        "Shape",
        "You will hear an object fall and bounce. Answer three questions about its shape.\n\n"
        "The objects differ in material and fall from different heights.",
        tuple(_task(prior, attribute) for attribute in _ATTRIBUTES),
        partial(over_shapes, prior),
        examples,
        shows="shape",
    )


def _task(prior: Prior, attribute: str) -> Task:
    question, explanation, shown = _ATTRIBUTES[attribute]
    options = ("yes", "no")
    answers = {
        name: "yes" if getattr(shape, attribute) else "no"
        for name, shape in {**SHAPES, **prior.shapes}.items()
    }
    return Task(
        f"shape-{attribute}",
        attribute.capitalize(),
        question,
        options,
        lambda drop: answers[drop.shape],
        explanation,
        {option: [name for name in shown if answers[name] == option] for option in options},
    )
