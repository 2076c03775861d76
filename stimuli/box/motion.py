"""How the box moves: its pose and velocity at each step of the simulation."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation

from ..drop import DURATION
from ..files import file_digest

STEP_RATE = 3600  # steps a second, as in the paper
FRAME_RATE = 120  # of the paper's motion capture

_STROKE = 0.1  # m, from the middle to the top
_STROKES_PER_SECOND = 2.8


@dataclass(frozen=True, eq=False)
class Capture:
    times: np.ndarray  # [frames] s, rising from 0
    positions: np.ndarray  # [frames, 3] m, with z up
    quaternions: np.ndarray  # [frames, 4] x, y, z, w


@dataclass(frozen=True, eq=False)
class Motion:
    """The box at the start of each step. It starts level, with its centre at the origin."""

    positions: np.ndarray  # [steps, 3] m
    orientations: Rotation  # [steps]
    velocities: np.ndarray  # [steps, 3] m/s
    spins: np.ndarray  # [steps, 3] rad/s

    @cached_property
    def turns(self) -> np.ndarray:
        """The orientations as matrices [steps, 3, 3]."""
        return self.orientations.as_matrix()


def box_motion(file: str | None = None, up: str | None = None) -> Motion:
    """The motion in a motion-capture file, or else the generated shake."""
    return _generated() if file is None else _captured(file, up, file_digest(file))


def generated_capture() -> Capture:
    """An up-and-down shake like a hand's. It is generated: nobody's motion was captured.

    It starts from rest, no two strokes are alike in height or pace, and it sways and tilts.
    """
    times = np.arange(DURATION * FRAME_RATE + 1) / FRAME_RATE

    def wander(*rates: float) -> np.ndarray:
        return np.mean([np.sin(2 * np.pi * rate * times + 20 * rate) for rate in rates], axis=0)

    phase = 2 * np.pi * _STROKES_PER_SECOND * times + 0.5 * wander(0.31, 0.73)
    reach = np.sin(np.pi / 2 * np.minimum(times / 0.3, 1)) ** 2 * (1 + 0.15 * wander(0.43, 0.97))
    sway = [0.15 * np.sin(phase + 1) + 0.2 * wander(0.6, 1.3), 0.2 * wander(0.8, 1.7)]
    positions = _STROKE * reach * np.array([*sway, np.sin(phase)])
    tilts = 0.05 * reach * np.array([wander(0.5, 1.1), np.sin(phase - 0.7), wander(0.4, 0.9)])
    return Capture(times, positions.T, Rotation.from_rotvec(tilts.T).as_quat())


def interpolated(capture: Capture) -> Motion:
    """By cubic splines. After the last frame the box stands still.

    The paper's straight lines would jerk the box at every frame, and a ball that lay on its floor
    would buzz at the frame rate.
    """
    times = np.minimum(np.arange(DURATION * STEP_RATE + 1) / STEP_RATE, capture.times[-1])
    positions = CubicSpline(capture.times, capture.positions - capture.positions[0])(times)
    # q and -q are the same orientation, and a tracker may switch between them.
    agree = np.where((capture.quaternions[1:] * capture.quaternions[:-1]).sum(axis=1) < 0, -1, 1)
    quaternions = capture.quaternions * np.r_[1, agree.cumprod()][:, None]
    turned = Rotation.from_quat(CubicSpline(capture.times, quaternions)(times))
    turned = turned * turned[0].inv()
    # Differences, so that each step carries the box exactly to where the next one puts it.
    spins = (turned[1:] * turned[:-1].inv()).as_rotvec() * STEP_RATE
    return Motion(positions[:-1], turned[:-1], np.diff(positions, axis=0) * STEP_RATE, spins)


@cache
def _generated() -> Motion:
    return interpolated(generated_capture())


@lru_cache(maxsize=4)
def _captured(file: str, up: str | None, contents: str) -> Motion:
    from .motion_file import read_capture  # it brings pandas

    return interpolated(read_capture(Path(file), up))
