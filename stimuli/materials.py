"""Real materials, with the constants that the paper's authors used in their SoundSynth."""

import math
from dataclasses import dataclass

from .errors import unknown


@dataclass(frozen=True)
class Material:
    """A mode of angular frequency ω decays as exp(-(alpha ω² + beta) t / 2)."""

    specific_modulus: float  # Young's modulus over density, m²/s²
    alpha: float  # s
    beta: float  # 1/s
    restitution: float


MATERIALS = {
    "steel": Material(2e11 / 7850, 3e-8, 5, 0.77),
    "ceramic": Material(7.4e10 / 2700, 1e-7, 5, 0.60),
    "polystyrene": Material(3.5e9 / 1050, 8e-7, 30, 0.83),
    "wood": Material(1.1e10 / 750, 2e-6, 60, 0.78),
    "bronze": Material(1.1e11 / 8200, 6.25e-9, 1, 0.77),
    "aluminum": Material(6.9e10 / 2700, 1e-7, 0, 0.77),
}
PAPER_MATERIALS = ("steel", "ceramic", "polystyrene", "wood")


def material_named(name: str) -> Material:
    if name not in MATERIALS:
        raise unknown("material", name, MATERIALS)
    return MATERIALS[name]


def nearest_material(material: Material) -> str:
    """The paper's coarse label: the nearest of its four materials."""
    return min(
        PAPER_MATERIALS, key=lambda name: math.dist(_scaled(MATERIALS[name]), _scaled(material))
    )


def _scaled(material: Material) -> tuple[float, ...]:
    """Each constant on the scale on which Table 2 is uniform, with that range as the unit."""
    return (
        material.specific_modulus / 29e6,
        math.log10(max(material.alpha, 1e-8)) / 3,
        math.log2(max(material.beta, 1)) / 5,
        material.restitution / 0.3,
    )
