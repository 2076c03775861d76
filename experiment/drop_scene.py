"""Studies of the drop scene: what falls, and where."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from ..stimuli.bank import MESH_SUFFIXES, mesh_digest
from ..stimuli.drop import SIZE, Drop, within_limits
from ..stimuli.errors import InputError, unknown
from ..stimuli.materials import MATERIALS, PAPER_MATERIALS, Material
from ..stimuli.prior import Prior, Range
from ..stimuli.shapes import SHAPES, Shape, shape_named
from .blocks import BLOCKS
from .paths import existing, with_slashes
from .scene import MaterialSettings, RoomSettings
from .sections import Section

# No point of a solid is further from its centre than about a cube's corner, in units of its size.
_REACH = 0.9
_RINGING = Material(7e6, alpha=1e-8, beta=2, restitution=0.7)
_DULL = Material(27e6, alpha=8e-6, beta=30, restitution=0.7)
# How often a simulated participant guesses everything, and how often the shape.
_LAPSE, _UNRECOGNISED = 0.05, 0.5


class ShapeSettings(Section):
    """A primitive's name or a mesh file. The shape block needs the attributes of a mesh."""

    shape: str
    edge: bool | None = None
    curved: bool | None = None
    pointy: bool | None = None

    @property
    def is_mesh(self) -> bool:
        return self.shape.lower().endswith(MESH_SUFFIXES)


def _bare_name(given: Any) -> Any:
    return {"shape": given} if isinstance(given, str) else given


class DropSettings(RoomSettings):
    blocks = BLOCKS
    models = ("modal", "unsupervised")
    paths = ("mesh",)

    shapes: tuple[Annotated[ShapeSettings, BeforeValidator(_bare_name)], ...] = ()
    materials: tuple[str, ...] = ()
    size: float = SIZE
    heights: tuple[float, float] = (1, 2)

    def prior(
        self, own: dict[str, MaterialSettings], folder: Path, blocks: Collection[str]
    ) -> Prior:
        known = MATERIALS | {name: settings.material() for name, settings in own.items()}
        names = [name.lower() for name in self.materials] or [*PAPER_MATERIALS, *own]
        for name in names:
            if name not in known:
                raise unknown("material", name, known)
        for name in own:
            try:
                Drop("cube", 1e6, 1, 0, 0, 0).made_of(known[name])
            except InputError as error:
                raise InputError(f"in [materials.{name}], {error}") from None
        shapes = dict(_shape(settings, folder, "shape" in blocks) for settings in self.shapes)
        if len(shapes) < len(self.shapes):
            raise InputError("two of scene.shapes have the same name; rename or remove one")
        low, high = self.heights
        prior = Prior(
            shapes or dict(SHAPES),
            {name: known[name] for name in names},
            only_materials=bool(self.materials),
            heights=Range(low, high),
            size=self.size,
            setting=self.setting.lower(),
            reverberation=self.reverberation,
            noise=self.noise,
        )
        if not _REACH * self.size + 0.005 < low < high <= 20:
            raise InputError(
                f"scene.heights must rise from above {_REACH * self.size + 0.005:.3g} m, where a "
                f"solid of this size clears the floor, to at most 20 m; it is [{low:g}, {high:g}]"
            )
        if "material" in blocks and len(prior.materials) < 2:
            raise InputError("the material block needs at least two of scene.materials")
        prior.sample(np.random.default_rng(0))  # a drop checks the rest of the scene
        return prior

    def digests(self, prior: Prior) -> dict[str, str]:
        return {name: mesh_digest(shape.mesh) for name, shape in prior.shapes.items() if shape.mesh}

    def restored(self, stored: dict[str, Any], prior: Prior) -> Drop:
        shape = prior.shapes.get(stored["shape"])
        return Drop(**stored, mesh=shape.mesh if shape else None)

    def loud_and_faint(self, prior: Prior) -> list[Drop]:
        sample = replace(prior.sample(np.random.default_rng(0)), shape="cube", mesh=None)
        return [sample.made_of(material) for material in (_RINGING, _DULL)]

    def misperceived(self, event: Drop, prior: Prior, rng: np.random.Generator) -> Drop:
        guess = prior.sample(rng)
        if rng.random() < _LAPSE:
            return guess
        modulus, height, restitution, alpha, beta = rng.standard_normal(5).tolist()
        noisy = {
            "specific_modulus": event.specific_modulus * 1.6**modulus,
            "height": event.height + 0.3 * height * (prior.heights.high - prior.heights.low),
            "restitution": event.restitution + 0.1 * restitution,
            "alpha": event.alpha * 3**alpha,
            "beta": event.beta * 3**beta,
        }
        shape = guess.shape if rng.random() < _UNRECOGNISED else event.shape
        return replace(event, **prior.shaped(shape), **within_limits(noisy))


def _shape(settings: ShapeSettings, folder: Path, attributes_needed: bool) -> tuple[str, Shape]:
    attributes = settings.model_dump(exclude={"shape"})
    if not settings.is_mesh:
        if set(attributes.values()) != {None}:
            raise InputError(f"the attributes of {settings.shape} are fixed; give just its name")
        return settings.shape.lower(), shape_named(settings.shape.lower())
    if attributes_needed and None in attributes.values():
        raise InputError(
            f"the shape block needs the attributes of {settings.shape}; write "
            f'{{ shape = "{with_slashes(settings.shape)}", '
            "edge = true, curved = true, pointy = false }"
        )
    file = existing(folder, settings.shape, "mesh").resolve()
    return file.name, Shape(mesh=str(file), **{k: bool(v) for k, v in attributes.items()})
