"""Every number in the report, as the contents of `summary.json`."""

from typing import Any

import numpy as np
import pandas as pd

from ..experiment.design import Design
from ..experiment.tasks import Task
from ..model.inference import Inference
from .statistics import accuracy, accuracy_interval, confusion, correctness, error_consistency

KINDS = ("human", "simulated")


def summarise_tasks(design: Design, people: pd.DataFrame, models: dict[str, pd.DataFrame]) -> dict:
    summary = {}
    for block in design.blocks:
        for task in design.blocks[block].tasks:
            truths = [clip.truths[task.name] for clip in design.select("test", block)]
            summary[task.name] = {
                "label": task.label,
                "question": task.question,
                "options": list(task.options),
                "items": len(truths),
                "chance": 1 / len(task.options),
                "majority": max(map(truths.count, task.options)) / len(truths),
            } | _observers(task, people, models)
    return summary


def count_participants(design: Design, people: pd.DataFrame) -> dict[str, dict[str, int]]:
    """For each kind, how many gave an answer, how many gave them all, and the answers."""
    counts = {}
    for kind in KINDS:
        trials = people[people["kind"] == kind]
        heard = trials.groupby("observer")["item"].nunique()
        finished = int((heard == len(design.select("test"))).sum())
        counts[kind] = {"observers": len(heard), "finished": finished, "answers": len(trials)}
    return counts


def likelihood_curves(design: Design, results: dict[str, Inference]) -> dict[str, list[float]]:
    """For each block, the mean of exp(-distance) at each sweep (the paper's Figure 5)."""
    return {
        block: np.mean(
            [np.exp(-np.array(results[c.item].distances)) for c in design.select("test", block)],
            axis=0,
        ).tolist()
        for block in design.blocks
    }


def _observers(task: Task, people: pd.DataFrame, models: dict[str, pd.DataFrame]) -> dict[str, Any]:
    summary: dict[str, Any] = {"models": {}}
    right = {}
    for kind in KINDS:
        trials = people[(people["kind"] == kind) & (people["task"] == task.name)]
        right[kind] = correctness(trials)
        summary[kind] = _scores(task, trials, right[kind]) | {
            "observers": len(right[kind]),
            "error_consistency": error_consistency(right[kind]),
        }
    for name, table in models.items():
        sweeps = [trials for _, trials in table[table["task"] == task.name].groupby("sweep")]
        curve = [correctness(trials) for trials in sweeps]
        summary["models"][name] = _scores(task, sweeps[-1], curve[-1]) | {
            "error_consistency": error_consistency(curve[-1], right["human"]),
            "error_consistency_simulated": error_consistency(curve[-1], right["simulated"]),
            "accuracy_by_sweep": [accuracy(scored) for scored in curve],
        }
    return summary


def _scores(task: Task, trials: pd.DataFrame, right: pd.DataFrame) -> dict[str, Any]:
    return {
        "answers": len(trials),
        "accuracy": accuracy(right),
        "accuracy_interval": accuracy_interval(right, np.random.default_rng(0)),
        "confusion": confusion(trials, task.options),
    }
