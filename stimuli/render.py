"""From a drop to its clip."""

from dataclasses import dataclass

import numpy as np

from .audio import RATE, at_standard_level
from .bank import solid
from .drop import DURATION, Drop
from .errors import InputError
from .excitation import excite
from .fall import fall
from .impacts import Impacts
from .room import reverberate, with_noise
from .synthesis import INAUDIBLE, synthesise
from .tabletop import tabletop_sound

CLIP_LENGTH = DURATION * RATE
_FADE = RATE // 200  # samples; cutting off a ringing solid would sound like one more impact


@dataclass(frozen=True)
class Shortcuts:
    """The approximations of the paper's section 3.2. The defaults take neither."""

    energy: float = 1.0  # each impact keeps its strongest modes, up to this share of its energy
    cutoff: float = INAUDIBLE  # a mode stops this many dB below the largest amplitude

    def __post_init__(self) -> None:
        if not 0 < self.energy <= 1:
            raise InputError(
                f"the share of energy must be above 0 and at most 1, not {self.energy}"
            )
        if not INAUDIBLE <= self.cutoff < 0:
            raise InputError(f"the cut-off must be between {INAUDIBLE} and 0 dB, not {self.cutoff}")


EXACT = Shortcuts()


def render(drop: Drop, shortcuts: Shortcuts = EXACT) -> np.ndarray:
    """The clip: 3 s of float32 samples at 44.1 kHz, from the moment of release."""
    impacts = fall(drop)
    if not len(impacts):
        raise InputError(
            f"a fall from {drop.height:g} m is too short to be heard; raise the height"
        )
    samples = sound(drop, impacts, shortcuts)
    if not samples.any():
        raise InputError(
            f"this {drop.size:g} m {drop.shape} has no mode that rings below 20 kHz; "
            'use the setting "tabletop", or make it larger, softer or less damped'
        )
    return samples if drop.noise is None else with_noise(samples, drop.noise)


def sound(drop: Drop, impacts: Impacts, shortcuts: Shortcuts = EXACT) -> np.ndarray:
    """The clip before any noise, from impacts that are already simulated."""
    body = solid(*drop.body)
    ringing = excite(
        body, impacts, drop.size, drop.specific_modulus, drop.alpha, drop.beta, shortcuts.energy
    )
    if drop.setting == "tabletop":
        samples = tabletop_sound(drop, body, impacts, ringing, CLIP_LENGTH, shortcuts.cutoff)
    else:
        samples = synthesise(ringing, CLIP_LENGTH, shortcuts.cutoff)
    return as_clip(samples, drop.reverberation)


def as_clip(samples: np.ndarray, reverberation: float) -> np.ndarray:
    """Pressure in any scene as it is heard: in the room, faded out, at the standard level."""
    if reverberation:
        samples = reverberate(samples, reverberation)
    samples[-_FADE:] *= np.linspace(1, 0, _FADE, dtype=np.float32)
    return at_standard_level(samples)
