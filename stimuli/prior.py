"""Distributions over drops. The default is Table 2 of Zhang et al. (2017)."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from .bank import Body, solid, solve_missing
from .drop import LARGEST_ON_TABLE, SIZE, Drop, Quaternion, within_limits
from .errors import InputError
from .materials import PAPER_MATERIALS, Material, nearest_material
from .parallel import Progress, silent
from .shapes import SHAPES, Shape
from .solid import POISSON_RATIO

MODULI = tuple(np.linspace(1e6, 30e6, 10).tolist())  # m²/s²
_HARD_TO_HEAR = 10_000  # Hz


@dataclass(frozen=True)
class Range:
    """A uniform distribution, of the value or of its logarithm."""

    low: float
    high: float
    log: bool = False

    def at(self, fraction: float) -> float:
        if self.log:
            return self.low * (self.high / self.low) ** fraction
        return self.low + (self.high - self.low) * fraction

    def fraction(self, value: float) -> float:
        if self.log:
            return math.log(max(value, self.low) / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


TABLE_2 = {
    "height": Range(1, 2),
    "restitution": Range(0.6, 0.9),
    "alpha": Range(1e-8, 1e-5, log=True),
    "beta": Range(1, 32, log=True),
}


@dataclass(frozen=True)
class Prior:
    shapes: dict[str, Shape] = field(default_factory=lambda: dict(SHAPES))
    materials: dict[str, Material] = field(default_factory=PAPER_MATERIALS.copy)
    only_materials: bool = False  # draw near `materials`, and not from Table 2's constants
    heights: Range = TABLE_2["height"]
    size: float = SIZE
    setting: str = "ideal"
    reverberation: float = 0.0
    noise: float | None = None

    def sample(self, rng: np.random.Generator, shape: str | None = None) -> Drop:
        drawn = list(self.shapes)[rng.integers(len(self.shapes))]
        spans = TABLE_2 | {"height": self.heights}
        drop = Drop(
            specific_modulus=MODULI[rng.integers(len(MODULI))],
            rotation=sample_rotation(rng),
            size=self.size,
            setting=self.setting,
            reverberation=self.reverberation,
            noise=self.noise,
            **self.shaped(shape or drawn),
            **within_limits({name: span.at(rng.random()) for name, span in spans.items()}),
        )
        return drop.made_of(self.sample_near(rng)) if self.only_materials else drop

    def shaped(self, shape: str) -> dict[str, Any]:
        """The fields of a drop that give it this shape."""
        return {"shape": shape, "mesh": self.shapes[shape].mesh}

    def sample_near(self, rng: np.random.Generator, name: str | None = None) -> Material:
        """Constants close to one of `materials`, and closer to it than to the others."""
        name = name or list(self.materials)[rng.integers(len(self.materials))]
        for _ in range(100):
            near = _shifted(self.materials[name], *rng.uniform(-1, 1, 4).tolist())
            if (nearest := nearest_material(near, self.materials)) == name:
                return near
        raise InputError(f"{name} and {nearest} have the same modulus, damping and restitution")

    def neighbourhood(self, name: str) -> tuple[Material, Material]:
        """The least and the most of each constant that `sample_near` draws for a material."""
        least, most = (_shifted(self.materials[name], *[way] * 4) for way in (-1, 1))
        return least, most

    def ranges(self) -> dict[str, Range]:
        """Table 2's ranges, widened to cover everything that is drawn near the materials."""
        extremes = [m for name in self.materials for m in self.neighbourhood(name)]
        widened = {"height": self.heights}
        for name in ("restitution", "alpha", "beta"):
            span = TABLE_2[name]
            # No damping at all has no logarithm, and a tenth of Table 2's least sounds the same.
            values = [max(getattr(m, name), span.low / 10 if span.log else 0) for m in extremes]
            widened[name] = Range(min(span.low, *values), max(span.high, *values), span.log)
        return widened

    def bodies(self) -> list[Body]:
        """Everything that must be solved to draw from this prior."""
        ratios = {material.poisson_ratio for material in self.materials.values()}
        ratios |= set() if self.only_materials else {POISSON_RATIO}
        return [Body(name, r, shape.mesh) for name, shape in self.shapes.items() for r in ratios]


PAPER = Prior()


def sample_rotation(rng: np.random.Generator) -> Quaternion:
    """A uniform axis and a uniform angle, as in Table 2. Orientations are then not uniform."""
    x, y, z = rng.standard_normal(3).tolist()
    half = rng.uniform(-math.pi, math.pi) / 2
    scale = math.sin(half) / math.hypot(x, y, z)
    return x * scale, y * scale, z * scale, math.cos(half)


def choose_drop(
    seed: int = 0, material: str | None = None, progress: Progress = silent, **given: Any
) -> Drop:
    """A draw from Table 2, overridden by `material` and then by the fields that are `given`.

    `shape` may be a mesh file. Unless given, the setting is the tabletop for a solid whose own
    modes are too high to hear well, and the height suits the setting and the size.
    """
    drop = PAPER.sample(np.random.default_rng(seed))
    shape = str(given.get("shape", drop.shape))
    if Path(shape).suffix:
        given |= {"shape": Path(shape).name, "mesh": shape}
    else:
        given["shape"] = shape.lower()
    drop = replace(drop if material is None else drop.made_of(material.lower()), **given)
    solve_missing([drop.body], progress)
    lowest = solid(*drop.body).frequencies[0] * math.sqrt(drop.specific_modulus) / drop.size
    if (
        "setting" not in given
        and lowest > 2 * math.pi * _HARD_TO_HEAR
        and drop.size <= LARGEST_ON_TABLE
    ):
        drop = replace(drop, setting="tabletop")
    if "height" in given:
        return drop
    if drop.setting == "tabletop":
        return replace(drop, height=drop.size + 0.1 * drop.height)
    return replace(drop, height=drop.height + max(drop.size - SIZE, 0))


def _shifted(true: Material, modulus: float, alpha: float, beta: float, bounce: float) -> Material:
    """At ±1: 5% of the modulus, a factor of 1.25 of each damping, 0.03 of the restitution."""
    moved = {
        "specific_modulus": true.specific_modulus * (1 + 0.05 * modulus),
        "alpha": true.alpha * 1.25**alpha,
        "beta": true.beta * 1.25**beta,
        "restitution": true.restitution + 0.03 * bounce,
    }
    return replace(true, **within_limits(moved))
