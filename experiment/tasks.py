"""Tasks: a question, its options, and the function from latents to the answer.

That one function gives the truth, and turns an observer's estimate into the observer's answer.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..stimuli.box.shake import matching
from ..stimuli.materials import nearest_material
from ..stimuli.prior import Prior
from ..stimuli.shapes import SHAPES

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


@dataclass(frozen=True)
class Task:
    name: str
    label: str
    question: str
    options: tuple[str, ...]
    answer: Callable[[Any], str]  # of an event, or of a recording in a block of those
    explanation: str = ""
    pictures: dict[str, list[str]] = field(default_factory=dict)  # shapes, by option
    # An option can be made of several picks, in any order, as in bronze+wood+wood.
    picks: tuple[str, ...] = ()  # what each is called
    choices: tuple[str, ...] = ()  # what each can be

    @property
    def credit(self) -> Callable[[str, str], float] | None:
        return credit_for(self.name)


def credit_for(task: str) -> Callable[[str, str], float] | None:
    """Partial credit from 0 to 1 for a truth and a response, if the task gives any."""
    return matching if re.fullmatch(r"balls-\d", task) else None


def shape_task(prior: Prior, attribute: str) -> Task:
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


def material_task(prior: Prior) -> Task:
    return Task(
        "material",
        "Material",
        "What is it made of?",
        tuple(prior.materials),
        lambda drop: nearest_material(drop.constants, prior.materials),
    )


def height_task(prior: Prior) -> Task:
    return Task(
        "height",
        "Height",
        "Did it fall from low or from high?",
        ("low", "high"),
        lambda drop: "low" if drop.height < prior.heights.at(0.5) else "high",
    )
