"""Tasks: a question, its options, and the function from latents to the answer.

That one function gives the truth, and turns an observer's estimate into the observer's answer.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..stimuli.drop import Drop
from ..stimuli.materials import PAPER_MATERIALS
from ..stimuli.shapes import SHAPES

LOW_BELOW = 1.5  # m


@dataclass(frozen=True)
class Task:
    name: str
    label: str
    question: str
    options: tuple[str, ...]
    answer: Callable[[Drop], str]
    explanation: str = ""
    pictures: dict[str, tuple[str, ...]] = field(default_factory=dict)  # shapes, by option


def _attribute(name: str, label: str, question: str, explanation: str, *shown: str) -> Task:
    def of(shape: str) -> str:
        return "yes" if getattr(SHAPES[shape], name) else "no"

    options = ("yes", "no")
    pictures = {option: tuple(s for s in shown if of(s) == option) for option in options}
    return Task(
        f"shape-{name}", label, question, options, lambda d: of(d.shape), explanation, pictures
    )


EDGE = _attribute(
    "edge",
    "Edge",
    "Does it have an edge?",
    "An edge is a sharp line where two surfaces meet.",
    *("cube", "cylinder", "pyramid", "sphere", "torus", "teardrop"),
)
CURVED = _attribute(
    "curved",
    "Curved",
    "Does it have a curved surface?",
    "Any rounded part counts, even if other parts are flat.",
    *("sphere", "cone", "capsule", "cube", "octahedron", "dodecahedron"),
)
POINTY = _attribute(
    "pointy",
    "Pointy",
    "Is it pointy?",
    "A pointy object has a tip that is sharper than the corner of a cube.",
    *("tetrahedron", "cone", "spindle", "cube", "cylinder", "disc"),
)
MATERIAL = Task(
    "material", "Material", "What is it made of?", PAPER_MATERIALS, lambda d: d.material
)
HEIGHT = Task(
    "height",
    "Height",
    "Did it fall from low or from high?",
    ("low", "high"),
    lambda drop: "low" if drop.height < LOW_BELOW else "high",
)
