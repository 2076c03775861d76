"""Naming a falling object's material."""

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.materials import nearest_material
from ..stimuli.prior import Prior
from .balance import over_classes
from .tasks import Block, Task


def material_block(prior: Prior) -> Block:
    task = Task(
        "material",
        "Material",
        "What is it made of?",
        tuple(prior.materials),
        lambda drop: nearest_material(drop.constants, prior.materials),
    )

    def drops(count: int, rng: np.random.Generator) -> list[Drop]:
        classes = over_classes(prior, task.options, count, rng)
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
