"""The box's own modes. Each of its six walls is a wooden plate, held along its edges."""

from functools import cache

import numpy as np

from ..excitation import AIR_DENSITY
from ..plate import Plate, plate
from ..solid import SPEED_OF_SOUND
from ..synthesis import Ringing
from .shake import Sizes


def wall_ringing(
    sizes: Sizes,
    axis: int,
    times: np.ndarray,
    points: np.ndarray,
    impulses: np.ndarray,
    listeners: np.ndarray,
) -> Ringing:
    """The two walls across `axis`, struck outwards at `points` [n, 3] by `impulses` [n] in N s.

    Points and `listeners` [n, 3] are in the box's frame. A wall radiates as if from a baffle, and
    is heard from behind as from in front, since sound bends round the box.
    """
    along = [other for other in range(3) if other != axis]
    sides = np.array(sizes.inside)[along]
    wavenumbers, natural, poles, modal_mass = _wall(*sides.tolist(), sizes.wall)
    shapes = np.sin((points[:, None, along] + sides / 2) * wavenumbers).prod(axis=2)
    distances = np.linalg.norm(listeners, axis=1, keepdims=True)
    trace = (listeners / distances)[:, None, along] * natural[:, None] / SPEED_OF_SOUND
    # Rayleigh's integral of a sine along each side, with the phase taken at the wall's middle.
    turn = np.exp(0.5j * wavenumbers * sides)
    ahead, behind = (
        np.sinc((trace + k) * sides / (2 * np.pi)) for k in (wavenumbers, -wavenumbers)
    )
    far_field = (sides / 2j * (turn * ahead - behind / turn)).prod(axis=2)
    gains = 1j * AIR_DENSITY * natural**2 / poles.imag / (2 * np.pi * modal_mass)
    return Ringing(times, poles, impulses[:, None] / distances * shapes * far_field * gains)


@cache
def _wall(length: float, width: float, thickness: float) -> Plate:
    return plate(np.array([length, width]), thickness)
