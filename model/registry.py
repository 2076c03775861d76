"""Models by scene and name."""

import inspect
from pkgutil import resolve_name
from typing import Any

from ..stimuli.errors import InputError, unknown
from .inference import Model
from .own import OwnModel

# Where each model is made, relative to this package. A scene's first model is its default.
MODELS = {
    "drop": {
        "unsupervised": "unsupervised:Unsupervised",
    },
}


def default_model(scene: str = "drop") -> str:
    return next(iter(MODELS[scene]))


def model_named(
    name: str | None = None,
    sweeps: int | None = None,
    prior: Any = None,
    scene: str = "drop",
    **settings: Any,
) -> Model:
    """A built-in model, or a user's function given as `file.py:function` or `module:function`.

    `sweeps` and `prior` go to the models that have them. Any other setting must be the model's.
    """
    name = name or default_model(scene)
    if ":" in name:
        make: Any = lambda: OwnModel(name)  # noqa: E731
    elif name.lower() in MODELS[scene]:
        make = resolve_name(f"{__package__}.{MODELS[scene][name.lower()]}")
    else:
        raise unknown("model", name, MODELS[scene])
    accepted = inspect.signature(make).parameters
    settings = {key: value for key, value in settings.items() if value is not None}
    if foreign := [key for key in settings if key not in accepted]:
        raise InputError(f"the model {name} has no setting {foreign[0]}; leave it out")
    shared = {"sweeps": sweeps, "prior": prior}
    return make(**settings, **{k: v for k, v in shared.items() if v is not None and k in accepted})
