"""Models by scene and name."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

from ..stimuli.errors import InputError, unknown
from ..stimuli.prior import PAPER
from ..stimuli.scenes import scene_of
from ..stimuli.shapes import Shape, shape_named
from .inference import Model
from .own import OwnModel, as_model

# Where each model is made, relative to this package. A scene's first model is its default.
MODELS = {
    "drop": {
        "modal": "modal:Modal",
        "unsupervised": "unsupervised:Unsupervised",
        "self-supervised": "networks.listeners:SelfSupervised",
        "weakly-supervised": "networks.listeners:WeaklySupervised",
        "fully-supervised": "networks.listeners:FullySupervised",
        "recording": "recording.listener:Recording",
    },
    "box": {
        "tally": "box.tally:Tally",
        "overlay": "box.tally:Overlay",
        "network": "box.network:Network",
        "sampler": "box.sampler:Sampler",
        "hybrid": "box.sampler:Hybrid",
    },
}


def default_model(scene: str = "drop") -> str:
    if scene not in MODELS:
        raise InputError(f"the {scene} scene has no model; give your own as FILE.py:FUNCTION")
    return next(iter(MODELS[scene]))


def candidate_shapes(names: Sequence[str] | str) -> dict[str, Shape]:
    """Primitives from their names, or from one text such as "cube, Cone"."""
    listed = names.replace(",", " ").split() if isinstance(names, str) else names
    if not listed:
        raise InputError("give at least one shape, as in tetrahedron,octahedron")
    return {name.lower(): shape_named(name.lower()) for name in listed}


def model_named(
    name: str | None = None,
    sweeps: int | None = None,
    prior: Any = None,
    scene: str | None = None,
    strict: bool = False,
    **settings: Any,
) -> Model:
    """A built-in model, or a user's function given as `file.py:function` or `module:function`.

    The scene is by default the prior's, or else the model's. A setting that the model lacks is
    refused, except for the prior and, unless `strict`, the sweeps.
    """
    homes = [home for home in MODELS if (name or "").lower() in MODELS[home]]
    scene = scene or ([*homes, "drop"][0] if prior is None else scene_of(prior))
    name = name or default_model(scene)
    if ":" in name:
        make: Any = partial(OwnModel, name)
    elif name.lower() in MODELS.get(scene, ()):
        make = resolve_name(f"{__package__}.{MODELS[scene][name.lower()]}")
    elif name.endswith(".py"):
        raise InputError(f"name the function too, as in {name}:listen")
    elif homes:
        raise InputError(
            f"{name} is a model of the {homes[0]} scene, and this is the {scene} scene"
        )
    else:
        raise unknown("model", name, MODELS.get(scene, ["FILE.py:FUNCTION"]))
    accepted = inspect.signature(make).parameters
    given = {
        k: v for k, v in (settings | {"sweeps": sweeps, "prior": prior}).items() if v is not None
    }
    for key in given.keys() - accepted.keys() - {"prior"} - (set() if strict else {"sweeps"}):
        raise InputError(f"the model {name} has no setting {key}; leave it out")
    return make(**{key: value for key, value in given.items() if key in accepted})


def model_from(
    given: str | Callable[..., Any] | None, sweeps: int | None = None, prior: Any = None
) -> Model:
    """From a name as `model_named` takes it, a model, or a user's function."""
    return as_model(given, prior or PAPER) if callable(given) else model_named(given, sweeps, prior)
