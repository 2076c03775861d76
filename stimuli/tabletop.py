"""The tabletop setting: what makes a hand-sized solid audible when its own modes are not.

A contact lasts a while, the sudden change of velocity pushes the air, and the table rings.
"""

from functools import cache

import numpy as np
from numba import njit

from .audio import RATE
from .drop import LISTENERS, Drop
from .excitation import AIR_DENSITY
from .impacts import Impacts
from .plate import WOOD_COMPLIANCE, plate
from .solid import SPEED_OF_SOUND, Solid
from .synthesis import Ringing, synthesise

# A simply supported wooden board in a baffle.
BOARD = np.array([0.9, 0.6])  # m
THICKNESS = 0.025  # m
ORIGIN = np.array([0.34, 0.26])  # m from the board's corner to the point below the release

_CORNER_RADIUS = 0.05  # of the size; Hertz's law needs a rounded corner
_LONGEST_CONTACT = 0.01  # s
_WINDOW = 2048  # samples of acceleration noise after an impact


def tabletop_sound(
    drop: Drop, solid: Solid, impacts: Impacts, own: Ringing, length: int, cutoff: float
) -> np.ndarray:
    """Pressure in pascals, given how ideal impulses would ring the solid's `own` modes."""
    mass = drop.density * solid.volume * drop.size**3
    pushes = (impacts.impulses * impacts.normals).sum(axis=1)  # m/s
    pulses = force_pulses(contact_times(drop, solid, impacts))
    board = board_ringing(impacts.times, impacts.places, mass * pushes)
    both = Ringing(
        impacts.times, np.r_[own.poles, board.poles], np.c_[own.amplitudes, board.amplitudes]
    )
    radius = drop.size * np.cbrt(3 * solid.volume / (4 * np.pi))
    return solid_sound(both, impacts, pulses, radius, length, cutoff)


def solid_sound(
    ringing: Ringing,
    impacts: Impacts,
    pulses: np.ndarray,
    radius: float,
    length: int,
    cutoff: float,
) -> np.ndarray:
    """The softened ringing, and the acceleration noise of a solid with this mean radius."""
    samples = softened(ringing, pulses, length + _WINDOW, cutoff)
    toward = (impacts.impulses * impacts.listeners).sum(axis=1) / (impacts.listeners**2).sum(axis=1)
    for start, noise in zip(
        ringing.starts, acceleration_noise(pulses, radius) * toward[:, None], strict=True
    ):
        samples[start : start + _WINDOW] += noise
    return samples[:length]


def contact_times(drop: Drop, solid: Solid, impacts: Impacts) -> np.ndarray:
    """In seconds, with the mass that is felt at the contact."""
    levers = np.cross(impacts.points / drop.size, impacts.normals)
    felt = 1 / (1 + (levers**2 / solid.inertia).sum(axis=1))
    speeds = (impacts.impulses * impacts.normals).sum(axis=1) / (felt * (1 + drop.restitution))
    mass = felt * drop.density * solid.volume * drop.size**3
    radius = drop.size * max(solid.hull[:, 3].max(), _CORNER_RADIUS)
    compliance = (1 - drop.poisson_ratio**2) / (drop.specific_modulus * drop.density)
    return hertz_time(mass, radius, compliance + WOOD_COMPLIANCE, speeds)


def hertz_time(
    mass: np.ndarray, radius: np.ndarray | float, compliance: np.ndarray | float, speeds: np.ndarray
) -> np.ndarray:
    """Hertz's 2.87 (m² / (R E*² v))^(1/5) in seconds. The compliance is 1 / E*."""
    return 2.868 * ((mass * compliance) ** 2 / (radius * np.maximum(speeds, 1e-3))) ** 0.2


def acceleration_noise(pulses: np.ndarray, radius: float) -> np.ndarray:
    """Pressure [impacts, samples] 1 m ahead of a sphere that each pulse speeds up by 1 m/s."""
    s = 2j * np.pi * np.fft.rfftfreq(_WINDOW, 1 / RATE)
    x = s * radius / SPEED_OF_SOUND
    transfer = AIR_DENSITY * radius**2 * x / (x**2 + 2 * x + 2)  # per unit acceleration
    return np.fft.irfft(np.fft.rfft(pulses * RATE, _WINDOW) * transfer)


def board_ringing(times: np.ndarray, places: np.ndarray, impulses: np.ndarray) -> Ringing:
    """The board's modes, struck downwards at `places` [n, 2] with `impulses` [n] in N s."""
    wavenumbers, poles, gains = _board()
    # A solid that would leave the board is heard as if it had turned back 5 cm from the edge.
    span = BOARD - 0.1
    spots = 0.05 + span - np.abs((places + ORIGIN - 0.05) % (2 * span) - span)
    shapes = np.sin(spots[:, None, :] * wavenumbers).prod(axis=2)
    return Ringing(times, poles, -impulses[:, None] * shapes * gains)


def softened(ringing: Ringing, pulses: np.ndarray, length: int, cutoff: float) -> np.ndarray:
    """Synthesise with each impulse spread over the samples of its row of `pulses`."""
    amplitudes, onsets = _during_contact(np.exp(ringing.poles / RATE), ringing.amplitudes, pulses)
    after = Ringing((ringing.starts + pulses.shape[1]) / RATE, ringing.poles, amplitudes)
    samples = synthesise(after, length, cutoff)
    for start, onset in zip(ringing.starts, onsets, strict=True):
        samples[start : start + len(onset)] += onset
    return samples


def force_pulses(durations: np.ndarray) -> np.ndarray:
    """Hertz's force, close to sin^(3/2), as the share [impacts, samples] of each impulse."""
    durations = np.minimum(durations, _LONGEST_CONTACT)
    width = int(durations.max(initial=0) * RATE) + 2
    phase = np.linspace(0, 1, 200)
    delivered = np.cumsum(np.sin(np.pi * phase).clip(0) ** 1.5)
    edges = (np.arange(width + 1) - 0.5) / (durations[:, None] * RATE)
    return np.diff(np.interp(edges, phase, delivered / delivered[-1]))


@cache
def _board() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Wavenumbers [modes, 2], poles, and the pressure per unit impulse at an antinode."""
    wavenumbers, natural, poles, modal_mass = plate(BOARD, THICKNESS)

    # Rayleigh's integral, since the listener is too close for a far field.
    cell = 0.004  # m
    x, y = (np.arange(cell / 2, side, cell) for side in BOARD)
    ear = np.array(LISTENERS["tabletop"])
    across = np.hypot(x[:, None] - ORIGIN[0] - ear[0], y - ORIGIN[1] - ear[1])
    distances = np.hypot(across, ear[2]).astype(np.float32)
    later = (distances - float(np.linalg.norm(ear))) / SPEED_OF_SOUND  # than the direct sound
    heard, nearness = [], 1 / distances
    for (kx, ky), omega in zip(wavenumbers, natural.tolist(), strict=True):
        waves = np.array([np.cos(omega * later), np.sin(omega * later)]) * nearness
        heard.append(np.sin(kx * x) @ waves @ np.sin(ky * y) @ [1, -1j])
    gains = 1j * AIR_DENSITY * natural**2 / poles.imag * np.array(heard) * cell**2 / (2 * np.pi)
    return wavenumbers, poles, gains / modal_mass


@njit(cache=True)
def _during_contact(
    ratios: np.ndarray, amplitudes: np.ndarray, pulses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The amplitudes once the pulses are over, and the samples until then."""
    after, onsets = np.zeros_like(amplitudes), np.zeros_like(pulses)
    for impact in range(len(pulses)):
        for sample, share in enumerate(pulses[impact]):
            for mode, ratio in enumerate(ratios):
                kick = share * amplitudes[impact, mode]
                # Half of the kick: the trapezoidal rule, at a response that starts with a jump.
                onsets[impact, sample] += (after[impact, mode] + kick / 2).real
                after[impact, mode] = (after[impact, mode] + kick) * ratio
    return after, onsets
