"""A study's report: one self-contained page, and its numbers."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from ..experiment.database import open_database
from ..experiment.design import prepare
from ..experiment.study import REPORT_PAGE, load_study
from ..model.inference import Model
from ..model.registry import model_named
from ..stimuli.bank import bank_digest
from ..stimuli.files import replacing
from ..stimuli.parallel import Progress, silent
from . import figures
from .runs import run_model
from .statistics import RESAMPLES
from .summary import count_participants, likelihood_curves, summarise_tasks
from .trials import model_trials, participant_trials

_FEW_PEOPLE = 10


@dataclass(frozen=True, eq=False)
class Report:
    page: Path
    summary: dict[str, Any]
    trials: pd.DataFrame  # participants' answers, and the models' at every sweep


def write_report(
    study: Path | str,
    models: Sequence[str] | Mapping[str, Model] = (),
    sweeps: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Run the models that are not yet run, and write `report.html` and `summary.json`.

    `models` and `sweeps` default to those of the study file.
    """
    loaded = load_study(study)
    settings = loaded.settings
    sweeps = settings.report.sweeps if sweeps is None else sweeps
    names = models or settings.report.models
    chosen = (
        names
        if isinstance(names, Mapping)
        else {name: model_named(name, sweeps, loaded.prior) for name in names}
    )
    with open_database(loaded) as database:
        design = prepare(loaded, database, progress)
        clips = [c for block in design.heard_by_models() for c in design.select("test", block)]
        results = {
            name: run_model(loaded, clips, name, model, jobs, scheduler, progress)
            for name, model in chosen.items()
            if clips
        }
        stored = participant_trials(database, settings)
        current = stored[stored["design"] == design.id]
        people = current[current["excluded"] == ""]
        counts = count_participants(database, settings, design, people)
    tables = {name: model_trials(design, name, heard) for name, heard in results.items()}

    summary: dict[str, Any] = {
        "title": settings.title,
        "clonk": version("clonk"),
        "seed": settings.seed,
        "scene": loaded.scene(),
        "bank": {"clips": design.bank, "models": bank_digest()},
        "resamples": RESAMPLES,
        "participants": counts,
        "answers_to_other_designs": len(stored) - len(current),
        "models": {
            name: {
                "sweeps": max(len(result.states) for result in heard.values()) - 1,
                "settings": repr(chosen[name]),
                "likelihood_by_sweep": likelihood_curves(design, heard),
            }
            for name, heard in results.items()
        },
        "tasks": summarise_tasks(design, people, tables),
    }
    summary["notes"] = _notes(summary)

    page = loaded.folder / REPORT_PAGE
    page.parent.mkdir(exist_ok=True)
    numbers = json.dumps(summary, indent=1, allow_nan=False)
    for path, text in ((page, _page(summary)), (page.with_name("summary.json"), numbers)):
        with replacing(path) as partial:
            partial.write_text(text, encoding="utf-8")
    return Report(page, summary, pd.concat([current, *tables.values()], ignore_index=True))


def _notes(summary: dict[str, Any]) -> list[str]:
    """What a reader must know before trusting the numbers."""
    human, simulated = summary["participants"]["human"], summary["participants"]["simulated"]
    notes = []
    if human["excluded"]:
        notes.append(f"People excluded: {len(human['excluded'])}. No result below includes them.")
    if not human["observers"] and human["excluded"]:
        notes.append("Nobody else has answered, so there are no human results.")
    elif not human["observers"]:
        notes.append("No person has answered yet, so there are no human results.")
    elif (fewest := min(t["human"]["observers"] for t in summary["tasks"].values())) < _FEW_PEOPLE:
        notes.append(
            f"Few people have answered: {human['observers']} in all, and {fewest} on the task "
            "with fewest. Treat the human results as preliminary."
        )
    if unfinished := human["observers"] - human["finished"]:
        notes.append(f"People who have not finished: {unfinished}. Their answers so far count.")
    if simulated["observers"]:
        notes.append(
            f"Simulated participants ({simulated['observers']}) are a program that adds noise to "
            "the truth. Their results are kept apart and say nothing about people."
        )
    if other := summary["answers_to_other_designs"]:
        notes.append(
            f"{other} answers to other versions of the study file are left out here. "
            "`clonk export` has them."
        )
    if summary["bank"]["clips"] != summary["bank"]["models"]:
        notes.append(
            "The clips were made with another bank of shapes than the models use, "
            "which can lower the models' accuracy."
        )
    return notes


def _page(summary: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["image"] = lambda svg: (
        f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
    )
    kinds = [kind for kind, count in summary["participants"].items() if count["answers"]]
    return environment.get_template("report.html").render(summary, kinds=kinds, figures=figures)
