"""The modes of a simply supported wooden plate: the tabletop's board, or a wall of the box."""

from typing import NamedTuple

import numpy as np

from .excitation import audible_modes
from .materials import MATERIALS

WOOD, WOOD_POISSON_RATIO = MATERIALS["wood"], 0.25
WOOD_COMPLIANCE = (1 - WOOD_POISSON_RATIO**2) / (WOOD.specific_modulus * WOOD.density)  # 1/Pa


class Plate(NamedTuple):
    """A mode's shape is sin(kx x) sin(ky y), measured from a corner. Only audible ones are here."""

    wavenumbers: np.ndarray  # [modes, 2] 1/m
    natural: np.ndarray  # [modes] angular frequencies without damping, ascending
    poles: np.ndarray  # [modes] -decay rate + i angular frequency, 1/s
    modal_mass: float  # kg


def plate(sides: np.ndarray, thickness: float) -> Plate:
    """By Kirchhoff's theory of thin plates. Lengths are in metres."""
    wavenumbers = np.pi * (np.indices((40, 40)).reshape(2, -1).T + 1) / sides
    stiffness = thickness * np.sqrt(WOOD.specific_modulus / (12 * (1 - WOOD_POISSON_RATIO**2)))
    natural = stiffness * (wavenumbers**2).sum(axis=1)
    order = np.argsort(natural)
    modes, poles = audible_modes(natural[order], WOOD.alpha, WOOD.beta)
    modal_mass = WOOD.density * thickness * sides.prod() / 4
    return Plate(wavenumbers[order[modes]], natural[order[modes]], poles, modal_mass)
