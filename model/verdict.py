"""An inference as `clonk infer` prints it."""

from typing import Any

import numpy as np

from ..stimuli.prior import PAPER
from ..stimuli.scenes import EventPrior
from .inference import Inference


def as_record(result: Inference[Any], prior: EventPrior = PAPER) -> dict[str, Any]:
    """The latents, of which those that the model does not claim are None, and its beliefs."""
    if result.states:
        record = result.latents
    else:
        record = dict.fromkeys(prior.sample(np.random.default_rng(0)).latents())
    record |= {"poor_fit": result.poor_fit}
    if result.distances:
        record["distance"] = result.distances[-1]
    beliefs = {
        "probabilities": result.probabilities,
        "sets": result.sets,
        "intervals": result.intervals,
    }
    return record | {name: belief for name, belief in beliefs.items() if belief}


def as_line(result: Inference[Any]) -> str:
    if result.poor_fit:
        return f"poor fit: {result.poor_fit}"
    if not result.unknown:
        line = result.estimate.describe()
    else:
        line = ", ".join(
            value if isinstance(value, str) else f"{name} {value:.3g}"
            for name, value in result.latents.items()
            if value is not None and not name.startswith("rotation")
        )
    doubts = [
        f"{latent} unsure: "
        + ", ".join(f"{value} {result.probabilities[latent][value]:.0%}" for value in values[:4])
        for latent, values in result.sets.items()
        if len(values) > 1
    ]
    return "; ".join([line, *doubts])
