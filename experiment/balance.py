"""Drawing drops so that shapes and answers come equally often."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.prior import Prior
from ..stimuli.shapes import Shape


def attributes(shape: Shape) -> tuple[bool, bool, bool]:
    return shape.edge, shape.curved, shape.pointy


def over_shapes(prior: Prior, count: int, rng: np.random.Generator) -> list[Drop]:
    """Every shape equally often, to within one, and each attribute as near to half as it can be.

    A solid without an edge must be curved, so both can be even only without cone and cylinder.
    The two questions would then be one, and so the primitives split about 56 to 44 instead.
    """
    signs = {name: np.where(attributes(shape), 1, -1) for name, shape in prior.shapes.items()}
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
    prior: Prior, options: Sequence[str], count: int, rng: np.random.Generator
) -> list[tuple[str, Drop]]:
    """Each option equally often, with the shapes spread evenly within each."""
    turns = list(islice(cycle(options), count))
    drops = {option: over_shapes(prior, turns.count(option), rng) for option in options}
    return [(option, drops[option].pop()) for option in turns]
