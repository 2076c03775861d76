"""Synthetic stand-ins for everyday recordings, on which the ear for material is trained.

Real objects are mostly thin-walled, are damped by a hand or a table, and are recorded in a room.
Whatever says nothing about the material is drawn widely, so that the network learns to ignore it.
"""

from dataclasses import replace

import numpy as np
import scipy.fft

from ...stimuli.audio import RATE
from ...stimuli.excitation import audible_modes
from ...stimuli.fall import fall
from ...stimuli.materials import PAPER_MATERIALS
from ...stimuli.prior import PAPER, Range
from ...stimuli.render import sound
from ...stimuli.room import reverberate
from ...stimuli.synthesis import Ringing, synthesise

LENGTH = 48_000  # samples

# For each material, rough figures for household things: the thickness of a wall in metres, and
# the loss factor, which in real solids varies less with frequency than Rayleigh's damping does.
_MAKE = {
    "steel": (Range(0.0004, 0.003, log=True), Range(1e-4, 1.2e-3, log=True)),
    "ceramic": (Range(0.0025, 0.008, log=True), Range(6e-4, 5e-3, log=True)),
    "polystyrene": (Range(0.001, 0.004, log=True), Range(0.012, 0.07, log=True)),
    "wood": (Range(0.004, 0.02, log=True), Range(0.01, 0.05, log=True)),
}
_ROOMS = (0.15, 0.3, 0.5, 0.8)  # RT60, s
_FALLING = 0.2  # the share of clips in which one of the engine's solids falls


def everyday_clip(material: str, rng: np.random.Generator) -> np.ndarray:
    dry = _fallen(material, rng) if rng.random() < _FALLING else _struck(material, rng)
    room = reverberate(dry, _ROOMS[rng.integers(len(_ROOMS))]) - dry
    spectrum = scipy.fft.rfft(dry + _between(rng, 0.02, 1.2) * room)
    octaves = np.log2(scipy.fft.rfftfreq(LENGTH, 1 / RATE).clip(30) / 30).astype(np.float32)
    # The microphone, its place and the file's format colour the sound.
    colour = np.cumsum(rng.normal(0, 0.4, 11))
    spectrum *= np.exp(np.interp(octaves, np.arange(11), colour)) / (
        1 + 2 ** (12 * (octaves - rng.uniform(8, 10.5)))
    )
    wet = scipy.fft.irfft(spectrum)
    hiss = rng.standard_normal(2 * len(spectrum)).view(complex) * 2 ** (-rng.random() * octaves)
    noise = scipy.fft.irfft(hiss)
    return (wet / np.abs(wet).max() + _between(rng, 1e-4, 1e-2) * noise / noise.std()).astype("f4")


def _fallen(material: str, rng: np.random.Generator) -> np.ndarray:
    drop = PAPER.sample(rng).made_of(PAPER.sample_near(rng, material))
    if rng.random() < 0.5:
        size = _between(rng, 0.015, 0.15)
        drop = replace(drop, setting="tabletop", size=size, height=size + _between(rng, 0.03, 0.3))
    else:
        drop = replace(drop, size=rng.uniform(0.3, 0.6))
    impacts = fall(drop)
    return sound(drop, impacts)[max(round(impacts.times[0] * RATE) - 1000, 0) :][:LENGTH]


def _struck(material: str, rng: np.random.Generator) -> np.ndarray:
    """A vessel, a plate or a bar, struck once or a few times by something that rings too."""
    times = 0.03 + np.cumsum(np.r_[0, rng.exponential(0.12, rng.choice([0, 0, 0, 1, 2, 5]))])
    strengths = np.r_[1, rng.uniform(0.05, 0.9, len(times) - 1)][:, None]
    contact = _between(rng, 4e-5, 8e-4)  # s

    def rung(natural: np.ndarray, decay: np.ndarray) -> np.ndarray:
        heard, poles = audible_modes(natural, 0, 2 * decay)
        gains = (natural[heard] / natural[0]) ** rng.uniform(-0.7, 0.7)
        gains /= 1 + (natural[heard] * contact / 5) ** 2
        drawn = rng.standard_normal((len(times), 2 * len(heard))).view(complex)
        drawn *= np.exp(rng.normal(0, 0.7, len(heard)))
        samples = synthesise(Ringing(times, poles, strengths * gains * drawn), LENGTH)
        return samples / (np.abs(samples).max() + 1e-30)

    constants, (walls, losses) = PAPER_MATERIALS[material], _MAKE[material]
    # The lowest mode of a ring of this wall and radius.
    lowest = 0.78 * walls.at(rng.random()) * constants.specific_modulus**0.5
    lowest = np.clip(lowest / _between(rng, 0.03, 0.11) ** 2 * rng.uniform(1, 2), 900, 35_000)
    natural = lowest * _partials(rng)
    if rng.random() < 0.5:
        decay = losses.at(rng.random()) * natural / 2
    else:
        scatter = np.exp(rng.normal(0, 0.5, 2))
        decay = (scatter[0] * constants.alpha * natural**2 + scatter[1] * constants.beta) / 2
    decay = (decay + _between(rng, 0.2, 12)) * np.exp(rng.normal(0, 0.35, len(natural)))
    samples = rung(natural, decay)
    for level in (_between(rng, 0.02, 1), _between(rng, 0.01, 0.4)):  # the striker and the support
        natural = _between(rng, 600, 25_000) * _partials(rng)
        samples += level * rung(natural, _between(rng, 0.01, 0.2) * natural / 2 + 40)
    return samples


def _partials(rng: np.random.Generator) -> np.ndarray:
    """Frequencies over the lowest: a few series of bending modes, some split into close pairs."""
    order = np.arange(2, 22)
    series = (order / 2) ** rng.uniform(1.5, 2.3)
    families = [series] + [np.hypot(series, rng.uniform(1.5, 9)) for _ in range(rng.integers(4))]
    partials = np.concatenate(families) * np.exp(rng.normal(0, 0.03, len(order) * len(families)))
    twins = partials[rng.random(len(partials)) < rng.random()]
    return np.sort(np.r_[partials, twins * (1 + _between(rng, 0.001, 0.05))])[:80]


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return Range(low, high, log=True).at(rng.random())
