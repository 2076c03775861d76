"""The drop scene: its latent variables and their prior (Table 2 of Zhang et al. 2017)."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from .bank import HIGHEST_MODULUS
from .errors import InputError
from .materials import Material, material_named, nearest_material
from .shapes import SHAPES, shape_named

Quaternion = tuple[float, float, float, float]  # x, y, z, w

DURATION = 3  # s
SIZE = 0.5  # m
MODULI = tuple(np.linspace(1e6, 30e6, 10).tolist())  # m²/s²

# What the engine accepts, which is more than the prior draws.
_LIMITS = {
    "specific_modulus": (1e4, HIGHEST_MODULUS, " m²/s²"),
    "height": (0.01, 20, " m"),
    "restitution": (0, 0.99, ""),
    "alpha": (0, 1e-4, " s"),
    "beta": (0, 1000, " 1/s"),
    "size": (0.01, 5, " m"),
}


@dataclass(frozen=True)
class Drop:
    """A solid released from rest above a hard floor."""

    shape: str
    specific_modulus: float  # Young's modulus over density, m²/s²
    height: float  # of the centre of mass above the floor, m
    restitution: float
    alpha: float  # stiffness damping, s
    beta: float  # mass damping, 1/s
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)
    size: float = SIZE  # the longest extent along the shape's own axes, m

    def __post_init__(self) -> None:
        shape_named(self.shape)
        for name, (low, high, unit) in _LIMITS.items():
            value = getattr(self, name)
            if not low <= value <= high:
                raise InputError(
                    f"{name} must be between {low:g} and {high:g}{unit}, not {value:g}"
                )
        object.__setattr__(self, "rotation", tuple(self.rotation))
        if len(self.rotation) != 4 or not abs(math.hypot(*self.rotation) - 1) < 1e-6:
            raise InputError(
                f"rotation must be a unit quaternion (x, y, z, w), not {self.rotation}"
            )

    @property
    def material(self) -> str:
        """The nearest of steel, ceramic, polystyrene and wood."""
        constants = Material(self.specific_modulus, self.alpha, self.beta, self.restitution)
        return nearest_material(constants)

    def made_of(self, material: Material | str) -> "Drop":
        constants = material_named(material) if isinstance(material, str) else material
        return replace(self, **asdict(constants))

    def latents(self) -> dict[str, Any]:
        """The columns of `labels.csv` and the fields of `infer --json`."""
        values = dict(vars(self))
        rotation = dict(zip("xyzw", values.pop("rotation"), strict=True))
        turned = {f"rotation_{axis}": value for axis, value in rotation.items()}
        return values | {"material": self.material} | turned


@dataclass(frozen=True)
class Range:
    """A uniform distribution, of the value or of its logarithm."""

    low: float
    high: float
    log: bool = False

    def at(self, fraction: float) -> float:
        if self.log:
            return self.low * (self.high / self.low) ** fraction
        return self.low + (self.high - self.low) * fraction

    def fraction(self, value: float) -> float:
        if self.log:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


TABLE_2 = {
    "height": Range(1, 2),
    "restitution": Range(0.6, 0.9),
    "alpha": Range(1e-8, 1e-5, log=True),
    "beta": Range(1, 32, log=True),
}


def sample_rotation(rng: np.random.Generator) -> Quaternion:
    """A uniform axis and a uniform angle, as in Table 2. Orientations are then not uniform."""
    x, y, z = rng.standard_normal(3).tolist()
    half = rng.uniform(-math.pi, math.pi) / 2
    scale = math.sin(half) / math.hypot(x, y, z)
    return x * scale, y * scale, z * scale, math.cos(half)


def sample_drop(rng: np.random.Generator) -> Drop:
    """A draw from the prior."""
    return Drop(
        shape=list(SHAPES)[rng.integers(len(SHAPES))],
        specific_modulus=MODULI[rng.integers(len(MODULI))],
        rotation=sample_rotation(rng),
        **{name: span.at(rng.random()) for name, span in TABLE_2.items()},
    )


def sample_near(material: str, rng: np.random.Generator) -> Material:
    """Within 5% of the modulus, a factor of 1.25 of each damping and 0.03 of the restitution."""
    true = material_named(material)
    modulus, alpha, beta, restitution = rng.uniform(-1, 1, 4).tolist()
    return Material(
        true.specific_modulus * (1 + 0.05 * modulus),
        true.alpha * 1.25**alpha,
        true.beta * 1.25**beta,
        true.restitution + 0.03 * restitution,
    )


def choose_drop(seed: int = 0, material: str | None = None, **latents: Any) -> Drop:
    """A draw from the prior, overridden by `material` and then by `latents`."""
    drop = sample_drop(np.random.default_rng(seed))
    return replace(drop if material is None else drop.made_of(material), **latents)
