"""Sounds of a study that are not of its scene: an experimenter's recordings, and catch trials."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..stimuli.audio import RATE, at_standard_level, read_clip
from ..stimuli.errors import InputError


@dataclass(frozen=True)
class Recording:
    file: str  # from the study's folder
    label: str

    def samples(self, folder: Path) -> np.ndarray:
        try:
            samples = read_clip(folder / self.file)
        except InputError as error:
            raise InputError(f"{folder / self.file}: {error}") from None
        if not samples.any():
            raise InputError(f"{folder / self.file} is silent; remove it")
        return at_standard_level(samples)


@dataclass(frozen=True)
class Beeps:
    """Three beeps, which nobody who is listening takes for anything else."""

    frequency: float  # Hz

    def samples(self) -> np.ndarray:
        t = np.arange(RATE) / RATE
        gate = np.sin(6 * np.pi * t).clip(0)
        return 0.15 * gate * np.sin(2 * np.pi * self.frequency * t)
