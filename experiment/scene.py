"""The study file's `[scene]` and `[materials]`: what falls, and where."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from ..stimuli.bank import MESH_SUFFIXES
from ..stimuli.drop import SIZE, Drop
from ..stimuli.errors import InputError, unknown
from ..stimuli.materials import MATERIALS, PAPER_MATERIALS, Material
from ..stimuli.prior import Prior, Range
from ..stimuli.shapes import SHAPES, Shape, shape_named
from ..stimuli.solid import POISSON_RATIO
from .sections import Section

# No point of a solid is further from its centre than about a cube's corner, in units of its size.
_REACH = 0.9


class MaterialSettings(Section):
    youngs_modulus: float = Field(gt=0)  # Pa
    density: float = Field(gt=0)  # kg/m³
    poisson_ratio: float = POISSON_RATIO
    alpha: float
    beta: float
    restitution: float

    def material(self) -> Material:
        constants = self.model_dump(exclude={"youngs_modulus"})
        return Material(self.youngs_modulus / self.density, **constants)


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


class SceneSettings(Section):
    shapes: tuple[Annotated[ShapeSettings, BeforeValidator(_bare_name)], ...] = ()
    materials: tuple[str, ...] = ()
    size: float = SIZE
    heights: tuple[float, float] = (1, 2)
    setting: str = "ideal"
    reverberation: float = 0
    noise: float | None = None


def scene_prior(
    scene: SceneSettings, own: dict[str, MaterialSettings], folder: Path, attributes_needed: bool
) -> Prior:
    """The prior that the settings describe, checked against the engine's limits."""
    known = MATERIALS | {name: settings.material() for name, settings in own.items()}
    names = [name.lower() for name in scene.materials] or [*PAPER_MATERIALS, *own]
    for name in names:
        if name not in known:
            raise unknown("material", name, known)
    for name in own:
        try:
            Drop("cube", 1e6, 1, 0, 0, 0).made_of(known[name])
        except InputError as error:
            raise InputError(f"in [materials.{name}], {error}") from None
    shapes = dict(_shape(settings, folder, attributes_needed) for settings in scene.shapes)
    if len(shapes) < len(scene.shapes):
        raise InputError("two of scene.shapes have the same name; rename or remove one")
    low, high = scene.heights
    prior = Prior(
        shapes or dict(SHAPES),
        {name: known[name] for name in names},
        only_materials=bool(scene.materials),
        heights=Range(low, high),
        size=scene.size,
        setting=scene.setting.lower(),
        reverberation=scene.reverberation,
        noise=scene.noise,
    )
    if not _REACH * scene.size + 0.005 < low < high <= 20:
        raise InputError(
            f"scene.heights must rise from above {_REACH * scene.size + 0.005:.3g} m, where a "
            f"solid of this size clears the floor, to at most 20 m; it is [{low:g}, {high:g}]"
        )
    prior.sample(np.random.default_rng(0))  # a drop checks the rest of the scene
    return prior


def _shape(settings: ShapeSettings, folder: Path, attributes_needed: bool) -> tuple[str, Shape]:
    attributes = settings.model_dump(exclude={"shape"})
    if not settings.is_mesh:
        if set(attributes.values()) != {None}:
            raise InputError(f"the attributes of {settings.shape} are fixed; give just its name")
        return settings.shape.lower(), shape_named(settings.shape.lower())
    if attributes_needed and None in attributes.values():
        raise InputError(
            f"the shape block needs the attributes of {settings.shape}; write "
            f'{{ shape = "{settings.shape}", edge = true, curved = true, pointy = false }}'
        )
    file = (folder / settings.shape).resolve()
    if not file.is_file():
        raise InputError(f"there is no mesh at {file}; paths start from the study's folder")
    return file.name, Shape(mesh=str(file), **{k: bool(v) for k, v in attributes.items()})
