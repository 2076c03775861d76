"""The box scene's latents, its sizes and its prior."""

import math
import re
import shlex
from collections import Counter
from dataclasses import asdict, dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ..bank import Body
from ..drop import check_limits
from ..errors import InputError, unknown

BALL_MATERIALS = ("aluminum", "bronze", "polystyrene", "wood")
MOST_BALLS = 5

Materials = tuple[str, ...]  # one for each ball, sorted


@dataclass(frozen=True)
class Sizes:
    """In metres."""

    ball: float  # across
    inside: tuple[float, float, float]  # the last is the height
    wall: float

    @property
    def room(self) -> np.ndarray:
        """How far a ball's centre can be from the box's, along each axis."""
        return (np.array(self.inside) - self.ball) / 2


# By setting. At 0.4 m even aluminum's first mode, 6.6 kHz, is within the band of every model.
SIZES = {
    "ideal": Sizes(0.4, (1.3, 1.1, 0.8), 0.1),
    "tabletop": Sizes(0.02, (0.15, 0.11, 0.08), 0.006),
}


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What an observer is taken to know: everything but the balls."""

    setting: str = "ideal"  # the paper's impulses, or "tabletop" for a hand-sized box
    motion: str | None = None  # a motion-capture CSV file; without one the shake is generated
    up: str | None = None  # that file's vertical axis, if it is not the usual one
    reverberation: float = 0.0  # the room's RT60, s
    noise: float | None = None  # the RMS of background noise, dB relative to full scale

    def __post_init__(self) -> None:
        if self.setting not in SIZES:
            raise unknown("setting", self.setting, SIZES)
        if self.up not in (None, "y", "z"):
            raise unknown("vertical axis", str(self.up), "yz")
        if self.up and not self.motion:
            raise InputError("up is the vertical axis of a file; give --motion, or leave it out")
        check_limits(self, ("reverberation", "noise"))

    @property
    def sizes(self) -> Sizes:
        return SIZES[self.setting]

    @property
    def conditions(self) -> "Conditions":
        return Conditions(**{name: getattr(self, name) for name in Conditions.__annotations__})

    def shake(self, materials: Materials, placement: int = 0) -> "Shake":
        return Shake(materials, placement, **asdict(self.conditions))

    def options(self) -> str:
        """As they are given on the command line."""
        given = asdict(self.conditions).items() - asdict(Conditions()).items()
        words = [word for name, value in sorted(given) for word in (f"--{name}", str(value))]
        return shlex.join(["--scene", "box", *words])

    def bodies(self) -> list[Body]:
        return [Body("sphere")]


@dataclass(frozen=True)
class Shake(Conditions):
    materials: Materials
    placement: int = 0  # the seed of the balls' starting positions

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_count(len(self.materials))
        for name in self.materials:
            if name not in BALL_MATERIALS:
                raise unknown("material of a ball", name, BALL_MATERIALS)
        object.__setattr__(self, "materials", tuple(sorted(self.materials)))

    def positions(self) -> np.ndarray:
        """The balls' centres [balls, 3] at time 0: uniform in the box, given that none overlap."""
        rng, count = np.random.default_rng(self.placement), len(self.materials)
        while True:
            centres = rng.uniform(-1, 1, (count, 3)) * self.sizes.room
            gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
            if (gaps > self.sizes.ball).sum() == count * (count - 1):
                return centres

    def latents(self) -> dict[str, Any]:
        """The columns of `labels.csv` and the fields of `infer --json`."""
        return {"materials": joined(self.materials), "balls": len(self.materials)}

    def describe(self) -> str:
        return f"{count_of(len(self.materials))}, {joined(self.materials)}"

    def clip(self) -> np.ndarray:
        from .sound import render_shake

        return render_shake(self)


@dataclass(frozen=True)
class ShakePrior(Conditions):
    """Each ball's material is drawn on its own, as in the paper."""

    balls: int | None = None  # if not given, any number is equally likely

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.balls is not None:
            _check_count(self.balls)

    @property
    def counts(self) -> list[int]:
        return [self.balls] if self.balls else list(range(1, MOST_BALLS + 1))

    def sample(self, rng: np.random.Generator, materials: Materials | None = None) -> Shake:
        count = self.balls or rng.integers(1, MOST_BALLS + 1)
        drawn = tuple(rng.choice(BALL_MATERIALS, count).tolist())
        return self.shake(materials or drawn, int(rng.integers(2**53)))

    def probabilities(self) -> dict[Materials, float]:
        """Of every set of balls that can be drawn."""
        return {
            materials: _orderings(materials) / len(BALL_MATERIALS) ** count / len(self.counts)
            for count in self.counts
            for materials in combinations_with_replacement(BALL_MATERIALS, count)
        }


def joined(materials: Materials) -> str:
    return "+".join(sorted(materials))


def parted(text: str) -> Materials:
    """The materials in `bronze+wood`, or in `Wood, Bronze` as someone might type it."""
    return tuple(sorted(re.findall(r"[^+,;\s]+", text.lower().replace("aluminium", "aluminum"))))


def count_of(balls: int) -> str:
    return "1 ball" if balls == 1 else f"{balls} balls"


def matching(truth: str, response: str) -> float:
    """Equation 2: the share of balls that can be paired with a response's of the same material.

    If their numbers differ the larger one counts, so that naming more balls gains nothing.
    """
    true, named = Counter(parted(truth)), Counter(parted(response))
    return (true & named).total() / max(true.total(), named.total(), 1)


def _orderings(materials: Materials) -> int:
    repeats = math.prod(map(math.factorial, Counter(materials).values()))
    return math.factorial(len(materials)) // repeats


def _check_count(balls: int) -> None:
    if not 1 <= balls <= MOST_BALLS:
        raise InputError(f"the box holds 1 to {MOST_BALLS} balls, not {balls}")
