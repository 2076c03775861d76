"""Real materials, with the constants that the paper's authors used in their SoundSynth."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from .errors import unknown
from .solid import POISSON_RATIO

DENSITY = 2700.0  # kg/m³, where no material is named


@dataclass(frozen=True)
class Material:
    """A mode of angular frequency ω decays as exp(-(alpha ω² + beta) t / 2)."""

    specific_modulus: float  # Young's modulus over density, m²/s²
    alpha: float  # s
    beta: float  # 1/s
    restitution: float
    density: float = DENSITY  # kg/m³
    poisson_ratio: float = POISSON_RATIO


MATERIALS = {
    "steel": Material(2e11 / 7850, 3e-8, 5, 0.77, 7850),
    "ceramic": Material(7.4e10 / 2700, 1e-7, 5, 0.60, 2700),
    "polystyrene": Material(3.5e9 / 1050, 8e-7, 30, 0.83, 1050),
    "wood": Material(1.1e10 / 750, 2e-6, 60, 0.78, 750),
    "bronze": Material(1.1e11 / 8200, 6.25e-9, 1, 0.77, 8200),
    "aluminum": Material(6.9e10 / 2700, 1e-7, 0, 0.77, 2700),
}
PAPER_MATERIALS = {name: MATERIALS[name] for name in ("steel", "ceramic", "polystyrene", "wood")}


def material_named(name: str) -> Material:
    if name not in MATERIALS:
        raise unknown("material", name, MATERIALS)
    return MATERIALS[name]


def nearest_material(material: Material, among: Mapping[str, Material] = PAPER_MATERIALS) -> str:
    """The paper's coarse label."""
    return min(among, key=lambda name: math.dist(_scaled(among[name]), _scaled(material)))


def _scaled(material: Material) -> tuple[float, ...]:
    """Each constant on the scale on which Table 2 is uniform, with that range as the unit."""
    return (
        material.specific_modulus / 29e6,
        math.log10(max(material.alpha, 1e-8)) / 3,
        math.log2(max(material.beta, 1)) / 5,
        material.restitution / 0.3,
    )
