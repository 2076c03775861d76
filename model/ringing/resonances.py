"""What is expected of a solid's sound whichever way it lands: its resonances and their strength."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from ...stimuli.drop import LISTENERS
from ...stimuli.excitation import HIGHEST_FREQUENCY, excite
from ...stimuli.solid import Solid
from .landings import first_impacts

_SAME = 1e-6  # relative difference within which modes are one resonance
_LANDINGS = 300


@dataclass(frozen=True, eq=False)
class Resonances:
    frequencies: np.ndarray  # [resonances] as `Solid.frequencies`, ascending
    powers: np.ndarray  # [resonances] mean squared amplitude; they add up to 1
    of_mode: np.ndarray  # [modes] the resonance to which each mode belongs


@lru_cache(maxsize=64)
def resonances(solid: Solid) -> Resonances:
    """A solid's modes, with those of one frequency joined.

    Mean strength hardly depends on the modulus, so it is taken where every mode is just audible.
    """
    distinct = np.r_[True, np.diff(solid.frequencies) > _SAME * solid.frequencies[1:]]
    of_mode = np.cumsum(distinct) - 1
    size, top = 0.5, 0.7 * 2 * np.pi * HIGHEST_FREQUENCY
    modulus = min((top * size / solid.frequencies[-1]) ** 2, 1e7)
    frames = Rotation.random(_LANDINGS, np.random.default_rng(0)).as_matrix()
    landings = first_impacts(solid, size, frames, np.array(LISTENERS["ideal"]))
    ringing = excite(solid, landings, size, modulus, 0, 0)
    powers = np.bincount(of_mode, (np.abs(ringing.amplitudes) ** 2).mean(axis=0))
    return Resonances(solid.frequencies[distinct], powers / powers.sum() + 1e-7, of_mode)
