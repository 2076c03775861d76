"""From a drop to its clip."""

import numpy as np

from .audio import RATE, at_standard_level
from .bank import solid
from .drop import DURATION, Drop
from .errors import InputError
from .excitation import excite
from .fall import fall
from .impacts import Impacts
from .synthesis import synthesise

CLIP_LENGTH = DURATION * RATE
_FADE = RATE // 200  # samples; cutting off a ringing solid would sound like one more impact


def render(drop: Drop) -> np.ndarray:
    """The clip: 3 s of float32 samples at 44.1 kHz, from the moment of release."""
    impacts = fall(drop)
    if not len(impacts):
        raise InputError(
            f"a fall from {drop.height:g} m is too short to be heard; raise the height"
        )
    samples = sound(drop, impacts)
    if not samples.any():
        raise InputError(
            f"this {drop.size:g} m {drop.shape} has no mode that rings below 20 kHz; "
            "make it larger, softer or less damped"
        )
    return samples


def sound(drop: Drop, impacts: Impacts) -> np.ndarray:
    """The clip for impacts already simulated, which modulus and damping do not affect."""
    ringing = excite(
        solid(drop.shape), impacts, drop.size, drop.specific_modulus, drop.alpha, drop.beta
    )
    samples = synthesise(ringing, CLIP_LENGTH)
    samples[-_FADE:] *= np.linspace(1, 0, _FADE, dtype=np.float32)
    return at_standard_level(samples)
