"""The order of the models, by how well they predict participants over all tasks."""

from typing import Any

import numpy as np
import pandas as pd

from .estimates import Estimate, difference, entries
from .prediction import Bits, information

TRUTH, OTHERS = ("yardstick", "truth"), ("yardstick", "others")
Predicted = tuple[pd.DataFrame, dict[Any, Bits]]  # answers, and each predictor's bits


def rank(predicted: dict[str, Predicted], resamples: int, seed: int) -> dict[str, Any] | None:
    """The models by their bits over the tasks that all of them answered."""
    everyone = {key for _, bits in predicted.values() for key in bits}
    tasks = {task: found for task, found in predicted.items() if set(found[1]) == everyone}
    if not tasks or everyone == {TRUTH, OTHERS}:
        return None
    answers = pd.concat(
        rows.assign(stratum=rows["stratum"] * len(tasks) + number)
        for number, (rows, _) in enumerate(tasks.values())
    )
    keys = next(iter(tasks.values()))[1]
    bits = {
        key: Bits(
            np.concatenate([own[key].each for _, own in tasks.values()]),
            sum(own[key].unsteady for _, own in tasks.values()),
        )
        for key in keys
    }
    found = information(answers, bits, resamples, seed)
    ceiling, truth = found.pop(OTHERS), found.pop(TRUTH)
    if answers["observer"].nunique() < 2:
        ceiling = Estimate(why="it takes two participants")
    return {
        "tasks": list(tasks),
        "answers": len(answers),
        **entries(bits=ceiling, bits_from_truth=truth),
        "models": {
            name: entries(
                bits=found[name], bits_gap=gap, bits_beyond_truth=difference(found[name], truth)
            )
            for name, gap in _behind_best(found).items()
        },
    }


def _behind_best(estimates: dict[str, Estimate]) -> dict[str, Estimate]:
    """Each one minus the best, from best to worst."""
    ranked = sorted(estimates, key=lambda name: -round(estimates[name].value or 0, 9))
    gaps = {name: difference(estimates[name], estimates[ranked[0]]) for name in ranked}
    return gaps | {ranked[0]: Estimate(why="it is the best")}
