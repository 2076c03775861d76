"""Headphone checks: six trials of three intervals, one of which is the target.

Huggins pitch (Milne et al. 2021) is audible only when each ear has its own signal. In the
antiphase test (Woods et al. 2017), loudspeakers make a foil sound quieter than the target.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np

from ..stimuli.audio import RATE, wav_bytes
from .places import shuffled

TRIALS = 6
_RMS = 0.04


@dataclass(frozen=True)
class Check:
    instructions: str
    question: str
    needed: int  # right answers, of six
    attempts: int


CHECKS = {
    "huggins": Check(
        "You will hear three bursts of noise. One of them hides a faint tone.",
        "Which noise held the tone?",
        needed=6,
        attempts=2,
    ),
    "antiphase": Check(
        "You will hear three tones. One of them is quieter than the others.",
        "Which tone was the quietest?",
        needed=5,
        attempts=1,
    ),
}
# Each says which interval holds the target and which the foil, and each target comes twice.
_LAYOUTS = ["".join(layout) for layout in permutations("012", 2)]
EXAMPLE_LAYOUT = "10"


@dataclass(frozen=True)
class Attempt:
    check: str
    number: int  # from 1

    def layouts(self, key: str) -> dict[str, str]:
        """The layout of each step, for the participant with this key."""
        name = f"{self.check}-{self.number}"
        return {f"{name}-{i}": layout for i, layout in enumerate(shuffled(_LAYOUTS, key + name), 1)}


def screening(checks: Sequence[str], key: str, records: Mapping[str, Any]) -> Attempt | bool:
    """The attempt that is under way, or else whether every check was passed."""
    for name in checks:
        for number in range(1, CHECKS[name].attempts + 1):
            layouts = Attempt(name, number).layouts(key)
            if not layouts.keys() <= records.keys():
                return Attempt(name, number)
            right = sum(
                records[step]["interval"] == int(layout[0]) + 1 for step, layout in layouts.items()
            )
            if right >= CHECKS[name].needed:
                break
        else:
            return False
    return True


@cache
def check_sound(check: str, layout: str) -> bytes:
    """Three intervals of 1 s with gaps of 0.5 s, as a stereo WAV file."""
    target, foil = map(int, layout)
    rng, t = np.random.default_rng(int(layout)), np.arange(RATE) / RATE
    ramps = np.sin(np.pi / 2 * np.minimum(np.minimum(t, 1 - t) / 0.1, 1)) ** 2
    sound = np.zeros((4 * RATE, 2))
    for interval in range(3):
        if check == "huggins":
            left = rng.standard_normal(RATE)
            spectrum = np.fft.rfft(left)  # 1 Hz to the bin
            spectrum[564:637] *= -1 if interval == target else 1  # 600 Hz ± 6%
            right = np.fft.irfft(spectrum)
        else:
            left = (
                np.sqrt(2)
                * np.sin(2 * np.pi * 200 * t)
                * (10 ** (-6 / 20) if interval == target else 1)
            )
            right = -left if interval == foil else left
        start = 3 * RATE * interval // 2
        sound[start : start + RATE] = _RMS * ramps[:, None] * np.c_[left, right]
    return wav_bytes(sound)
