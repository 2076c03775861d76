"""The scenes. Each is a record of latents, which knows its sound, and a prior over such records."""

from dataclasses import fields
from typing import Any, NamedTuple, Protocol

import numpy as np

from .bank import Body
from .box.shake import Shake, ShakePrior
from .drop import Drop
from .errors import InputError, unknown
from .prior import Prior


class Event(Protocol):
    """A frozen dataclass of everything that decides one clip."""

    def latents(self) -> dict[str, Any]:
        """The columns of `labels.csv` and the fields of `infer --json`."""

    def describe(self) -> str:
        """The same in a line of text."""

    def clip(self) -> np.ndarray:
        """3 s of float32 samples at 44.1 kHz."""


class EventPrior(Protocol):
    """A frozen dataclass whose defaults give the paper's distribution."""

    def sample(self, rng: np.random.Generator) -> Event: ...

    def bodies(self) -> list[Body]:
        """Everything that must be solved to draw from it."""


class Scene(NamedTuple):
    event: type[Any]
    prior: type[Any]


SCENES = {
    "drop": Scene(Drop, Prior),
    "box": Scene(Shake, ShakePrior),
}


def scene_of(thing: Event | EventPrior) -> str:
    return next(name for name, scene in SCENES.items() if isinstance(thing, scene))


def scene_prior(scene: str, **settings: Any) -> EventPrior:
    """A scene's prior, changed by those `settings` that are not None."""
    if scene not in SCENES:
        raise unknown("scene", scene, SCENES)
    given = {name: value for name, value in settings.items() if value is not None}
    for name in given:
        owners = [key for key, s in SCENES.items() if name in {f.name for f in fields(s.prior)}]
        if scene not in owners:
            fix = f"add --scene {owners[0]}" if owners else "leave it out"
            raise InputError(f"the {scene} scene has no setting {name}; {fix}")
    return SCENES[scene].prior(**given)
