"""The study file's `[scene]` and `[materials]`, and what a study needs of any scene."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ..stimuli.materials import Material
from ..stimuli.scenes import Event, EventPrior
from ..stimuli.solid import POISSON_RATIO
from .sections import Section
from .tasks import Block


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


class SceneSettings(Section):
    """A scene has a subclass, with its own settings and its built-in blocks."""

    blocks: ClassVar[Mapping[str, Callable[[Any], Block]]] = {}  # from the prior
    models: ClassVar[tuple[str, ...]] = ()  # those that the report runs unless others are named
    paths: ClassVar[tuple[str, ...]] = ()  # the fields of an event that name a file

    kind: str = "drop"

    @abstractmethod
    def prior(
        self, own: dict[str, MaterialSettings], folder: Path, blocks: Collection[str]
    ) -> EventPrior:
        """The prior that the settings describe, checked against the engine's limits."""

    def digests(self, prior: Any) -> dict[str, str]:
        """Of the experimenter's files that decide the sound, by name."""
        return {}

    @abstractmethod
    def restored(self, stored: dict[str, Any], prior: Any) -> Event:
        """An event from its fields in the database, which leave out `paths`."""

    @abstractmethod
    def loud_and_faint(self, prior: Any) -> Sequence[Event]:
        """The two extremes of the sound, for setting the volume."""

    @abstractmethod
    def misperceived(self, event: Any, prior: Any, rng: np.random.Generator) -> Event:
        """What a simulated participant takes the event for."""


class RoomSettings(SceneSettings):
    """What the drop and the box share."""

    setting: str = "ideal"
    reverberation: float = 0
    noise: float | None = None
