"""A user's own model: one function from samples to what was heard."""

import hashlib
import inspect
import runpy
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import cloudpickle
import numpy as np

from ..stimuli.box.shake import Shake, parted
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from ..stimuli.materials import material_named
from .inference import Inference, Model

_CONSTANTS = ("specific_modulus", "restitution", "alpha", "beta")


@dataclass(frozen=True, repr=False)
class OwnModel:
    """`function(samples)` or `function(samples, rng)`, or its name as `file.py:function`.

    It returns the latents as a dict, a scene such as a `Drop`, or an `Inference`.
    """

    function: str | Callable[..., Any]

    def __post_init__(self) -> None:
        self._loaded()

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Any]:
        function = self._loaded()
        parameters = inspect.signature(function).parameters.values()
        needed = sum(parameter.default is parameter.empty for parameter in parameters)
        heard = function(samples, rng) if needed > 1 else function(samples)
        if isinstance(heard, Inference):
            return heard
        if isinstance(heard, Mapping):
            return Inference(
                (_shake(heard["materials"]) if "materials" in heard else _drop(heard),)
            )
        if is_dataclass(heard):
            return Inference((heard,))
        raise InputError(f"a model must return a dict of latents, not {type(heard).__name__}")

    def __repr__(self) -> str:
        """It changes with the function's code, so that no cached result outlives an edit."""
        function = self._loaded()
        if isinstance(self.function, str):
            name, code = self.function, Path(inspect.getfile(_plain(function))).read_bytes()
        else:
            name, code = _plain(function).__name__, cloudpickle.dumps(function)
            if (source := Path(inspect.getfile(_plain(function)))).is_file():
                code += source.read_bytes()
        return f"OwnModel({name}, code {hashlib.sha256(code).hexdigest()[:12]})"

    def _loaded(self) -> Callable[..., Any]:
        if callable(self.function):
            return self.function
        place, _, name = self.function.rpartition(":")
        try:
            if place.endswith(".py"):
                return _run(place, Path(place).read_bytes())[name]
            return resolve_name(self.function)
        except (KeyError, AttributeError, ImportError, ValueError) as error:
            raise InputError(f"the model {self.function} cannot be loaded: {error!r}") from None


def as_model(model: Any) -> Model:
    """A dataclass, such as any built-in model, as it is; any other function as an `OwnModel`."""
    return cast(Model, model) if is_dataclass(model) else OwnModel(model)


@cache
def _run(file: str, source: bytes) -> dict[str, Any]:
    sys.path.append(str(Path(file).resolve().parent))  # for the modules that lie beside it
    return runpy.run_path(file)


def _plain(function: Any) -> Any:
    """The function behind a decorator, a partial or a callable object."""
    function = inspect.unwrap(getattr(function, "func", function))
    return function if inspect.isroutine(function) else type(function).__call__


def _shake(materials: str | Sequence[str]) -> Shake:
    return Shake(parted(materials if isinstance(materials, str) else "+".join(materials)))


def _drop(latents: Mapping[str, Any]) -> Drop:
    given = dict(latents)
    if "material" in given:
        material = material_named(given.pop("material"))
        given = {name: getattr(material, name) for name in _CONSTANTS} | given
    if missing := [name for name in ("shape", "height", *_CONSTANTS) if name not in given]:
        raise InputError(
            f"the model gave no {missing[0]}; it must give shape, height, and either material "
            f"or {', '.join(_CONSTANTS)}"
        )
    numbers: dict[str, Any] = {name: float(given[name]) for name in ("height", *_CONSTANTS)}
    return Drop(str(given["shape"]), **numbers)
