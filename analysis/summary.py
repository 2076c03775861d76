"""Every number in the report, as the contents of `summary.json`."""

from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from ..experiment.database import Database
from ..experiment.design import Design
from ..experiment.exclusion import exclusion, pseudonym
from ..experiment.schema import participants
from ..experiment.settings import Settings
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


def count_participants(
    database: Database, settings: Settings, design: Design, people: pd.DataFrame
) -> dict[str, dict[str, Any]]:
    """For each kind: those who count and have answered, and the others by their reason."""
    with database.reading() as connection:
        everyone = connection.execute(sa.select(participants).filter_by(design_id=design.id)).all()
    counts = {}
    for kind in KINDS:
        trials = people[people["kind"] == kind]
        rows = {pseudonym(kind, row.id): row for row in everyone if row.kind == kind}
        reasons = {name: exclusion(row, settings.exclude) for name, row in rows.items()}
        counts[kind] = {
            "observers": trials["observer"].nunique(),
            "finished": sum(
                rows[name].status == "finished" for name in trials["observer"].unique()
            ),
            "answers": len(trials),
            "excluded": {name: reason for name, reason in reasons.items() if reason},
        }
    return counts


def likelihood_curves(design: Design, results: dict[str, Inference]) -> dict[str, list[float]]:
    """For each block, the mean of exp(-distance) at each sweep (the paper's Figure 5)."""
    return {
        block: np.mean(
            [np.exp(-np.array(results[c.item].distances)) for c in design.select("test", block)],
            axis=0,
        ).tolist()
        for block in design.heard_by_models()
        if all(len(result.distances) > 1 for result in results.values())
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
        if not sweeps:  # a task on recordings, whose labels are no latents
            continue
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
        "unanswered": int((trials["response"] == "").sum()),
        "accuracy": accuracy(right),
        "accuracy_interval": accuracy_interval(right, np.random.default_rng(0)),
        "confusion": confusion(trials, task.options),
    }
