"""What the networks put out (Zhang et al. 2017, section 4.2), from drops and back to drops."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...stimuli.drop import Drop, within_limits
from ...stimuli.materials import PAPER_MATERIALS
from ...stimuli.prior import MODULI, PAPER, TABLE_2, Prior
from ...stimuli.shapes import SHAPES

# The 28 full outputs: one of 14 shapes, one of 10 moduli, and these, scaled to [-1, 1].
REGRESSED = ("height", "alpha", "beta", "restitution")
SHAPE, MODULUS, SCALED = slice(0, 14), slice(14, 24), slice(24, 28)
# The 8 coarse outputs: these three attributes, a high fall, and one of four materials.
ATTRIBUTES = ("edge", "curved", "pointy")
YES_OR_NO, MATERIAL = slice(0, 4), slice(4, 8)


def nearest_modulus(value: float) -> float:
    """The nearest of the prior's ten."""
    return min(MODULI, key=lambda modulus: abs(modulus - value))


def full_labels(drop: Drop) -> np.ndarray:
    shape = [name == drop.shape for name in SHAPES]
    modulus = np.equal(MODULI, nearest_modulus(drop.specific_modulus))
    scaled = [2 * TABLE_2[name].fraction(getattr(drop, name)) - 1 for name in REGRESSED]
    return np.r_[shape, modulus, scaled].astype(np.float32)


def coarse_labels(drop: Drop) -> np.ndarray:
    attributes = [getattr(SHAPES[drop.shape], name) for name in ATTRIBUTES]
    material = np.equal(list(PAPER_MATERIALS), drop.material)
    return np.r_[attributes, drop.height >= TABLE_2["height"].at(0.5), material].astype(np.float32)


def shape_shares(outputs: np.ndarray, prior: Prior) -> np.ndarray:
    """In proportion to the full outputs, for the shapes that the prior allows."""
    return outputs[SHAPE].clip(1e-30) * [name in prior.shapes for name in SHAPES]


def drop_from_full(outputs: np.ndarray, rng: np.random.Generator, prior: Prior = PAPER) -> Drop:
    """The likeliest drop. No output holds the rotation, so that is drawn."""
    ranges, values = PAPER.ranges(), {}
    for name, scaled in zip(REGRESSED, outputs[SCALED].tolist(), strict=True):
        value = TABLE_2[name].at((min(max(scaled, -2), 2) + 1) / 2)
        values[name] = min(max(value, ranges[name].low), ranges[name].high)
    chosen: dict[str, Any] = {
        "shape": list(SHAPES)[shape_shares(outputs, prior).argmax()],
        "specific_modulus": MODULI[outputs[MODULUS].argmax()],
    }
    return replace(PAPER.sample(rng), **chosen, **within_limits(values))


def drop_from_coarse(outputs: np.ndarray, rng: np.random.Generator, prior: Prior = PAPER) -> Drop:
    """A draw from the prior among the drops that have the likeliest coarse labels."""
    attributes = np.array(
        [[getattr(s, name) for name in ATTRIBUTES] for s in prior.shapes.values()]
    )
    misfits = np.abs(attributes - outputs[: len(ATTRIBUTES)]).sum(axis=1)
    shape = list(prior.shapes)[rng.choice(np.flatnonzero(misfits == misfits.min()))]
    material = list(PAPER_MATERIALS)[outputs[MATERIAL].argmax()]
    height = TABLE_2["height"].at((int(outputs[len(ATTRIBUTES)] > 0.5) + rng.random()) / 2)
    while (drop := PAPER.sample(rng, shape)).material != material:
        pass
    return replace(drop, height=height)
