"""A study's part of a report: its trial table, its tasks, and who took part."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from ..experiment.database import Database
from ..experiment.design import Design
from ..experiment.exclusion import exclusion, pseudonym
from ..experiment.export import Tables
from ..experiment.schema import participants
from ..experiment.settings import Settings
from ..experiment.tasks import NO_ANSWER
from ..model.inference import Inference
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from .trials import COLUMNS, KINDS, TaskSheet
from .wording import listed

# The report's only knowledge of a scene: which latent of a drop makes a block's tasks hard.
_LATENT_OF_BLOCK = {"shape": "alpha", "material": "alpha", "height": "height"}
_LATENT_LABELS = {
    "alpha": "Stiffness damping α (s)",
    "beta": "Mass damping β (1/s)",
    "height": "Height (m)",
    "restitution": "Restitution",
    "specific_modulus": "Specific modulus (m²/s²)",
}


def task_sheets(settings: Settings, design: Design) -> list[TaskSheet]:
    sheets = []
    for name, block in design.blocks.items():
        clips = sorted(design.select("test", name), key=lambda clip: clip.item)
        asked = _asked(settings, name)
        latent = asked if asked in _LATENT_LABELS else _LATENT_OF_BLOCK.get(asked)
        values = None
        if latent and isinstance(clips[0].stimulus, Drop):
            by_item = {clip.item: getattr(clip.stimulus, latent) for clip in clips}
            values = pd.Series(by_item, name=_LATENT_LABELS[latent])
        for task in block.tasks:
            truths = pd.Series({clip.item: clip.truths[task.name] for clip in clips})
            sheets.append(
                TaskSheet(
                    task.name, task.label, task.question, task.options, truths, values, task.credit
                )
            )
    return sheets


def participant_trials(database: Database, settings: Settings) -> pd.DataFrame:
    rows = Tables(database, settings).trials()
    header, parts = list(next(rows)), []
    while chunk := list(islice(rows, 50_000)):
        part = pd.DataFrame(chunk, columns=header).astype({"rt_ms": float})
        # The database gives each cell a string of its own, and a category shares them.
        parts.append(
            part.astype(dict.fromkeys(COLUMNS, "category")).astype(dict.fromkeys(COLUMNS, str))
        )
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=header)


def model_trials(
    settings: Settings, design: Design, name: str, results: dict[str, Inference]
) -> pd.DataFrame:
    """The answer that each of a model's states implies: one row for each task, item and sweep.

    Where it does not claim the latent that is asked about it gives no answer, and it takes no part
    in a block in which it never does. A poor fit is still its best guess.
    """
    rows = []
    for block in design.heard_by_models():
        asked, clips = _asked(settings, block), design.select("test", block)
        claims = [bool((r := results[c.item]).poor_fit) or asked not in r.unknown for c in clips]
        if not any(claims):
            continue
        for clip, claim in zip(clips, claims, strict=True):
            for sweep, state in enumerate(results[clip.item].states):
                for task in design.blocks[block].tasks:
                    response = task.answer(state) if claim else NO_ANSWER
                    rows.append((task.name, clip.item, clip.truths[task.name], response, sweep))
    if not rows:
        wanted = listed([_asked(settings, block) for block in design.heard_by_models()])
        raise InputError(f"{name} gives no latent that the study asks about, which are {wanted}")
    table = pd.DataFrame(rows, columns=["task", "item", "truth", "response", "sweep"])
    return table.assign(observer=name, kind="model", excluded="")


def _asked(settings: Settings, block: str) -> str:
    return settings.blocks[block].latent or block


def describe_run(design: Design, results: dict[str, Inference]) -> dict[str, Any]:
    """With, for each block, the mean of exp(-distance) at each sweep (the paper's Figure 5)."""
    longest = max(len(result.distances) for result in results.values())
    curves = {}
    if min(len(result.distances) for result in results.values()) > 1:
        for block in design.heard_by_models():
            runs = [results[clip.item].distances for clip in design.select("test", block)]
            held = np.array([np.pad(run, (0, longest - len(run)), "edge") for run in runs])
            curves[block] = np.exp(-held).mean(axis=0).tolist()
    return {
        "sweeps": max(len(result.states) for result in results.values()) - 1,
        "poor_fits": {item: run.poor_fit for item, run in results.items() if run.poor_fit},
        "likelihood_by_sweep": curves,
    }


def count_participants(
    database: Database, settings: Settings, design: Design, people: pd.DataFrame
) -> dict[str, dict[str, Any]]:
    """For each kind: those who count and have answered, and the others by their reason."""
    with database.reading() as connection:
        everyone = connection.execute(sa.select(participants).filter_by(design_id=design.id)).all()
    counts = {}
    for kind in KINDS:
        names = people["observer"][people["kind"] == kind]
        rows = {pseudonym(kind, row.id): row for row in everyone if row.kind == kind}
        reasons = {name: exclusion(row, settings.exclude) for name, row in rows.items()}
        counts[kind] = {
            "observers": names.nunique(),
            "finished": sum(rows[name].status == "finished" for name in names.unique()),
            "answers": len(names),
            "excluded": {name: reason for name, reason in reasons.items() if reason},
        }
    return counts
