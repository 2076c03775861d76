"""The drop scene: a solid released from rest above a hard surface."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from .bank import Body
from .errors import InputError, unknown
from .materials import DENSITY, Material, material_named, nearest_material
from .shapes import shape_named
from .solid import POISSON_RATIO

Quaternion = tuple[float, float, float, float]  # x, y, z, w

DURATION = 3  # s
SIZE = 0.5  # m
# By setting, in metres. The release is at x = y = 0, and z is up.
LISTENERS = {"ideal": (10.0, 0.0, 1.6), "tabletop": (0.8, 0.3, 0.5)}
LARGEST_ON_TABLE = 0.3  # m

# What the engine accepts, which is more than any prior draws.
LIMITS = {
    "specific_modulus": (1e3, 1e9, " m²/s²"),
    "height": (0.001, 20, " m"),
    "restitution": (0, 0.99, ""),
    "alpha": (0, 1e-4, " s"),
    "beta": (0, 1000, " 1/s"),
    "size": (0.005, 10, " m"),
    "density": (10, 25_000, " kg/m³"),
    "poisson_ratio": (0, 0.49, ""),
    "reverberation": (0, 3, " s"),
    "noise": (-90, -24, " dB"),
}


@dataclass(frozen=True)
class Drop:
    shape: str  # a primitive, or any name for `mesh`
    specific_modulus: float  # Young's modulus over density, m²/s²
    height: float  # of the centre of mass above the floor, m
    restitution: float
    alpha: float  # stiffness damping, s
    beta: float  # mass damping, 1/s
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)
    size: float = SIZE  # the longest extent along the shape's own axes, m
    density: float = DENSITY  # kg/m³; it is heard only on the tabletop
    poisson_ratio: float = POISSON_RATIO
    mesh: str | None = None  # an STL, OBJ or PLY file
    setting: str = "ideal"  # the paper's impulses on a silent floor, or "tabletop"
    reverberation: float = 0.0  # the room's RT60, s
    noise: float | None = None  # the RMS of background noise, dB relative to full scale

    def __post_init__(self) -> None:
        if self.mesh is None:
            shape_named(self.shape)
        check_limits(self, LIMITS)
        if self.setting not in LISTENERS:
            raise unknown("setting", self.setting, LISTENERS)
        if self.setting == "tabletop" and self.size > LARGEST_ON_TABLE:
            raise InputError(
                f"on the tabletop the size must be at most {LARGEST_ON_TABLE} m, not {self.size:g}"
            )
        object.__setattr__(self, "rotation", tuple(self.rotation))
        if len(self.rotation) != 4 or not abs(math.hypot(*self.rotation) - 1) < 1e-6:
            raise InputError(
                f"rotation must be a unit quaternion (x, y, z, w), not {self.rotation}"
            )

    @property
    def body(self) -> Body:
        return Body(self.shape, self.poisson_ratio, self.mesh)

    @property
    def constants(self) -> Material:
        return Material(self.specific_modulus, self.alpha, self.beta, self.restitution)

    @property
    def material(self) -> str:
        """The nearest of steel, ceramic, polystyrene and wood."""
        return nearest_material(self.constants)

    def made_of(self, material: Material | str) -> "Drop":
        constants = material_named(material) if isinstance(material, str) else material
        return replace(self, **asdict(constants))

    def latents(self) -> dict[str, Any]:
        """The columns of `labels.csv` and the fields of `infer --json`."""
        names = ("shape", "specific_modulus", "height", "restitution", "alpha", "beta", "material")
        turned = {f"rotation_{axis}": v for axis, v in zip("xyzw", self.rotation, strict=True)}
        return {name: getattr(self, name) for name in (*names, "size")} | turned

    def describe(self, material: str | None = None) -> str:
        return (
            f"{self.shape}, {material or self.material}, from {self.height:.2f} m (specific "
            f"modulus {self.specific_modulus:.3g}, alpha {self.alpha:.2g}, beta {self.beta:.3g}, "
            f"restitution {self.restitution:.2f})"
        )

    def clip(self) -> np.ndarray:
        from .render import render

        return render(self)


@dataclass(frozen=True)
class Toss(Drop):
    """A drop that reaches the floor with a sideways speed and a spin, as a thrown die does."""

    speed: float = 0.0  # m/s
    spin: tuple[float, float, float] = (0.0, 0.0, 0.0)  # rad/s, about the world's axes


def check_limits(record: object, names: Iterable[str]) -> None:
    for name in names:
        value, (low, high, unit) = getattr(record, name), LIMITS[name]
        if value is not None and not low <= value <= high:
            raise InputError(f"{name} must be between {low:g} and {high:g}{unit}, not {value:g}")


def within_limits(values: dict[str, float]) -> dict[str, Any]:
    """Fields of a drop, each moved to the nearest value that the engine accepts."""
    return {name: min(max(v, LIMITS[name][0]), LIMITS[name][1]) for name, v in values.items()}
