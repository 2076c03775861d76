"""The prior for real sound: a hand-sized solid that is dropped or thrown onto a table."""

from dataclasses import asdict, replace

import numpy as np

from ...stimuli.drop import Toss
from ...stimuli.materials import PAPER_MATERIALS, Material
from ...stimuli.prior import PAPER, Range

RANGES = {
    "size": Range(0.012, 0.05, log=True),  # m
    "gap": Range(0.01, 0.3, log=True),  # m; the height less the size
    "restitution": Range(0.35, 0.8),
    "speed": Range(0, 1),  # m/s
}
_SPIN = 10  # rad/s, the standard deviation about each axis


class _StandIn(Toss):
    """A real throw bounces less than a clean drop, so the restitution must not rename it."""

    @property
    def constants(self) -> Material:
        return next(
            material for material in PAPER_MATERIALS.values() if material.density == self.density
        )


def draw_toss(shape: str, material: str, rng: np.random.Generator) -> Toss:
    drop = PAPER.sample(rng, shape).made_of(material)
    toss = _StandIn(**asdict(drop), spin=tuple(rng.normal(0, _SPIN, 3).tolist()))
    return placed(toss, **{name: span.at(rng.random()) for name, span in RANGES.items()})


def placed(toss: Toss, size: float, gap: float, restitution: float, speed: float) -> Toss:
    return replace(
        toss, setting="tabletop", size=size, height=size + gap, restitution=restitution, speed=speed
    )
