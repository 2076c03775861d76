"""Studies of a scene that has no settings class of its own. Its keys are its prior's fields."""

from collections.abc import Collection
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter, create_model

from ..stimuli.errors import InputError
from ..stimuli.scenes import SCENES, Event, EventPrior, Scene
from .scene import MaterialSettings, SceneSettings

_HEARD_FOR_VOLUME = 8  # events
_GUESSED = 0.5  # of the clips, by a simulated participant


class PlainSettings(SceneSettings):
    def prior(
        self, own: dict[str, MaterialSettings], folder: Path, blocks: Collection[str]
    ) -> EventPrior:
        if own:
            raise InputError(f"the {self.kind} scene takes no materials; remove [materials]")
        keys = type(self).model_fields.keys() - {"kind"}
        return SCENES[self.kind].prior(**{key: getattr(self, key) for key in keys})

    @cached_property
    def _events(self) -> TypeAdapter:
        """It turns the lists of JSON back into an event's tuples."""
        return TypeAdapter(SCENES[self.kind].event)

    def restored(self, stored: dict[str, Any], prior: Any) -> Event:
        return self._events.validate_python(stored)

    def loud_and_faint(self, prior: Any) -> list[Event]:
        rng = np.random.default_rng(0)
        events = [prior.sample(rng) for _ in range(_HEARD_FOR_VOLUME)]
        faint, *_, loud = sorted(events, key=lambda event: event.clip().std())
        return [loud, faint]

    def misperceived(self, event: Event, prior: Any, rng: np.random.Generator) -> Event:
        return prior.sample(rng) if rng.random() < _GUESSED else event


def plain_settings(scene: Scene) -> type[SceneSettings]:
    prior = scene.prior
    types, usual = get_type_hints(prior), prior()
    keys: Any = {f.name: (types[f.name], getattr(usual, f.name)) for f in fields(prior)}
    return create_model(f"{prior.__name__}Settings", __base__=PlainSettings, **keys)
