"""Fitting the human-like listener to participants, and entering it and the baseline as models."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..model import listener
from ..stimuli.errors import InputError
from .answers import Answers
from .hearing import Hearing
from .prediction import best_without_each, log_likelihoods, refits, with_guesses
from .trials import COLUMNS, Beliefs, TaskSheet

LISTENER, BASELINE = "human-like", "baseline"
RUNS = 100  # how often the listener answers each clip


def fit_listener(
    hearings: Mapping[str, Hearing],
    items: Mapping[str, pd.Index],
    people: Mapping[str, Answers],
    seed: int = 0,
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """One set of limits for all the tasks, by maximum likelihood on their grid.

    Returns each task's [items, options] of probabilities, where a clip's are from a fit to the
    other clips, and a description of the fit to all of them.
    """
    lapses = np.array(listener.LAPSES)
    clips = pd.Index(sorted({item for task in hearings for item in items[task]}))
    columns = {task: clips.get_indexer(items[task]) for task in hearings}
    settings = len(next(iter(hearings.values())).listener)
    likelihoods = np.zeros((settings, len(lapses), len(clips)))
    for task, hearing in hearings.items():
        likelihoods[..., columns[task]] += log_likelihoods(
            hearing.listener, lapses, people[task].choices
        )
    setting, lapse = best_without_each(likelihoods)
    held_out = {
        task: with_guesses(
            hearings[task].listener[setting[own], np.arange(len(own))],
            lapses[lapse[own], None],
            people[task].options,
        )
        for task, own in columns.items()
    }
    best = refits(likelihoods, seed).argmax(axis=1)
    steps = np.unravel_index(best, [len(values) for values in listener.LIMITS.values()])
    return held_out, {
        name: {
            "value": values[chosen[0]],
            "grid": list(values),
            "stability": float(np.mean(chosen[1:] == chosen[0])),
        }
        for (name, values), chosen in zip(listener.LIMITS.items(), steps, strict=True)
    }


def add_listeners(
    sheets: Sequence[TaskSheet],
    hearings: Mapping[str, Hearing],
    people: Mapping[str, pd.DataFrame],
    seed: int = 0,
) -> tuple[list[pd.DataFrame], dict[str, dict[str, Any]]]:
    """Enter the two's beliefs on the sheets. Returns their trials, and a description of each.

    `people` has the rows of each task. Without any, there is nothing to fit the listener to.
    """
    heard = {sheet.name: sheet for sheet in sheets if sheet.name in hearings}
    if not heard:
        return [], {}
    learned = {"learned_from": {task: hearings[task].learned for task in heard}}
    models: dict[str, dict[str, Any]] = {BASELINE: learned}
    tables, rng = [], np.random.default_rng(seed)
    if any(len(people[task]) for task in heard):
        held_out, limits = fit_listener(
            hearings,
            {task: sheet.truths.index for task, sheet in heard.items()},
            {task: sheet.answers(people[task]) for task, sheet in heard.items()},
            seed,
        )
        models = {LISTENER: learned | {"runs": RUNS, "limits": limits}} | models
        for task, shares in held_out.items():
            heard[task].beliefs[LISTENER] = Beliefs(shares, fitted=True)
            # Evenly spaced draws give each option its share of the runs, to within one.
            draws = (np.arange(RUNS) + rng.random((len(shares), 1))) / RUNS
            chosen = (draws[..., None] >= shares.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
            tables.append(_trials(LISTENER, heard[task], chosen))
    for task, sheet in heard.items():
        sheet.beliefs[BASELINE] = Beliefs(hearings[task].baseline, fitted=False)
        tables.append(_trials(BASELINE, sheet, hearings[task].baseline.argmax(axis=1)[:, None]))
    return tables, models


def _trials(name: str, sheet: TaskSheet, chosen: np.ndarray) -> pd.DataFrame:
    """From [items, runs] of options."""
    truths = sheet.truths.repeat(chosen.shape[1])
    responses = np.array(sheet.options, object)[chosen.ravel()]
    values = name, "model", sheet.name, truths.index, truths.to_numpy(), responses
    return pd.DataFrame(dict(zip(COLUMNS, values, strict=True))).assign(excluded="")


def refuse_reserved(names: Sequence[str]) -> None:
    for name in {LISTENER, BASELINE}.intersection(names):
        raise InputError(
            f"{name} is a model that the report adds by itself; leave it out, or rename yours"
        )
