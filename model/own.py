"""A user's own model: one function from samples to what was heard."""

import inspect
import runpy
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import numpy as np

from ..stimuli.box.shake import Shake, parted
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError, unknown
from ..stimuli.materials import nearest_material
from ..stimuli.prior import PAPER, Prior
from ..stimuli.scenes import EventPrior
from .fingerprint import file_fingerprint, live_fingerprint, loaded_from
from .inference import Inference, Model

_CONSTANTS = ("specific_modulus", "restitution", "alpha", "beta")
_NUMBERS = ("height", *_CONSTANTS)
_LATENTS = ("shape", "material", *_NUMBERS)


@dataclass(frozen=True, repr=False)
class OwnModel:
    """`function(samples)` or `function(samples, rng)`, or its name as `file.py:function`.

    It returns the latents as a dict, a scene such as a `Drop`, or an `Inference`.
    """

    function: str | Callable[..., Any]
    prior: EventPrior = PAPER  # it names a study's own shapes and materials

    def __post_init__(self) -> None:
        self._loaded()

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Any]:
        function = self._loaded()
        parameters = inspect.signature(function).parameters.values()
        needed = sum(parameter.default is parameter.empty for parameter in parameters)
        heard = function(samples, rng) if needed > 1 else function(samples)
        if isinstance(heard, Inference):
            return heard
        if isinstance(heard, Mapping) and "materials" in heard:
            return Inference((_shake(heard["materials"]),))
        if isinstance(heard, Mapping) and isinstance(self.prior, Prior):
            return _drop(heard, self.prior)
        if is_dataclass(heard):
            return Inference((heard,))
        raise InputError(f"a model must return a dict of this scene's latents, not {heard!r:.80}")

    def __repr__(self) -> str:
        """It changes with whatever the function depends on, and so keys a report's cache."""
        if isinstance(self.function, str):
            return f"OwnModel({self.function}, code {self._version})"
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return f"OwnModel({name}, code {live_fingerprint(self.function)})"

    @cached_property
    def _version(self) -> str:
        place = str(self.function).rpartition(":")[0]
        file = place if place.endswith(".py") else inspect.getfile(resolve_name(place))
        return file_fingerprint(Path(file))

    def _loaded(self) -> Callable[..., Any]:
        if callable(self.function):
            return self.function
        place, _, name = self.function.rpartition(":")
        try:
            if place.endswith(".py"):
                return _run(Path(place).resolve(), self._version)[name]
            return resolve_name(self.function)
        except KeyError as error:
            raise InputError(f"the model {self.function} cannot be loaded: no {error}") from None
        except (AttributeError, ImportError, SyntaxError, ValueError) as error:
            raise InputError(f"the model {self.function} cannot be loaded: {error!r}") from None


def as_model(model: Any, prior: EventPrior = PAPER) -> Model:
    """A built-in model as it is, and anything else as an `OwnModel`."""
    built_in = type(model).__module__.startswith(f"{__package__}.")
    return cast(Model, model) if built_in else OwnModel(model, prior)


@lru_cache(maxsize=16)
def _run(file: Path, version: str) -> dict[str, Any]:
    """As `python file.py` would, but its neighbours are imported afresh for each version."""
    sys.path.insert(0, str(file.parent))
    before = loaded_from({file.parent})
    names = runpy.run_path(str(file))
    for neighbour in loaded_from({file.parent}) - before:
        del sys.modules[neighbour]
    return names


def _shake(materials: str | Sequence[str]) -> Shake:
    return Shake(parted(materials if isinstance(materials, str) else "+".join(materials)))


def _drop(latents: Mapping[str, Any], prior: Prior) -> Inference[Drop]:
    """What the model leaves out is filled in from the prior, and marked as unknown."""
    given = {name: value for name, value in latents.items() if value is not None}
    drop = prior.sample(np.random.default_rng(0))
    for name in latents.keys() - drop.latents().keys():
        raise unknown("latent", str(name), _LATENTS)
    if not (claimed := given.keys() & _LATENTS):
        raise InputError(f"the model gave none of {', '.join(_LATENTS)}")
    try:
        numbers: dict[str, Any] = {name: float(given[name]) for name in _NUMBERS if name in given}
    except (TypeError, ValueError) as error:
        raise InputError(f"the model's height and constants must be numbers: {error}") from None

    if "shape" in given:
        name = str(given["shape"])
        known = name in prior.shapes
        drop = replace(
            drop, **prior.shaped(name) if known else {"shape": name.lower(), "mesh": None}
        )
    if "material" in given:
        name = str(given["material"])
        drop = drop.made_of(prior.materials.get(name) or name.lower())
    estimate = replace(drop, **numbers)
    said, implied = (nearest_material(d.constants, prior.materials) for d in (drop, estimate))
    if "material" in given and said != implied:  # tasks go by the constants
        raise InputError(f"the model gave {said}, but constants nearer to {implied}; omit one")
    if claimed.issuperset(_CONSTANTS):
        claimed.add("material")
    return Inference((estimate,), unknown=tuple(n for n in drop.latents() if n not in claimed))
