"""A study's report: one self-contained page, its figures and its numbers."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..experiment.database import open_database
from ..experiment.design import Design, prepare
from ..experiment.settings import Settings
from ..experiment.study import REPORT_PAGE, Study, load_study
from ..model.inference import Model
from ..model.registry import model_from
from ..stimuli.bank import bank_digest
from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from .bootstrap import RESAMPLES
from .hearing import hear_study
from .listeners import refuse_reserved
from .publish import Report, publish
from .runs import run_model
from .study_trials import (
    count_participants,
    describe_run,
    model_trials,
    participant_trials,
    task_sheets,
)
from .summary import MARGIN, Method
from .wording import counted, listed

__all__ = ["Report", "write_report"]

Given = str | Callable[..., Any]  # a model's name as on the command line, a model, or a function


def write_report(
    study: Path | str,
    models: Given | Sequence[Given] | Mapping[str, Given] = (),
    sweeps: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    *,
    listeners: bool = True,
    resamples: int = RESAMPLES,
    margin: float = MARGIN,
    seed: int = 0,
) -> Report:
    """Run the models that are not yet run, and write the study's `report` folder.

    `models` and `sweeps` default to those of the study file. A dict of models names them in the
    report. `listeners` adds the human-like listener and the baseline. `margin` is that of
    equivalence, and `seed` the bootstrap's.
    """
    method, loaded = Method(resamples, margin, seed), load_study(study)
    settings = loaded.settings
    chosen = _chosen(loaded, models, settings.report.sweeps if sweeps is None else sweeps)
    if listeners:
        refuse_reserved(list(chosen))
    with open_database(loaded) as database:
        design = prepare(loaded, database, progress)
        clips = [c for block in design.heard_by_models() for c in design.select("test", block)]
        results = {
            name: run_model(loaded, clips, name, model, jobs, scheduler, progress)
            for name, model in chosen.items()
            if clips
        }
        sheets = task_sheets(settings, design)
        hearings = hear_study(loaded, design, sheets, jobs, progress) if listeners else {}
        stored = participant_trials(database, settings)
        current = stored[stored["design"] == design.id]
        counts = count_participants(database, settings, design, current[current["excluded"] == ""])
    about: dict[str, Any] = {
        "title": settings.title,
        "seed": settings.seed,
        "scene": loaded.scene(),
        "bank": {"clips": design.bank, "models": bank_digest()},
        "participants": counts,
        "answers_to_other_designs": len(stored) - len(current),
        "procedure": _procedure(settings, design, counts["human"]["observers"] > 0),
        "models": {
            name: {"settings": repr(chosen[name])} | describe_run(design, heard)
            for name, heard in results.items()
        },
    }
    tables = [model_trials(settings, design, name, heard) for name, heard in results.items()]
    return publish(
        loaded.folder / REPORT_PAGE,
        about | {"notes": _notes(about)},
        pd.concat([current, *tables], ignore_index=True),
        sheets,
        hearings,
        {clip.item: clip.path(loaded.folder) for clip in design.select("test")},
        method,
        progress,
    )


def _chosen(
    study: Study, models: Given | Sequence[Given] | Mapping[str, Given], sweeps: int
) -> dict[str, Model]:
    if not models:
        # A file of the user's own that the study file names lies beside that file.
        names = study.settings.report.models
        models = {name: str(study.folder / name) if ".py:" in name else name for name in names}
    if isinstance(models, str) or callable(models):
        models = [models]
    named = models if isinstance(models, Mapping) else _by_name(models)
    return {str(name): model_from(model, sweeps, study.prior) for name, model in named.items()}


def _by_name(models: Sequence[Given]) -> dict[str, Given]:
    named: dict[str, Given] = {}
    for model in models:
        name = model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
        if named.setdefault(name, model) != model:
            raise InputError(f"two models are called {name}; give a dict with a name for each")
    return named


def _notes(about: dict[str, Any]) -> list[str]:
    notes = []
    if other := about["answers_to_other_designs"]:
        notes.append(
            f"{other} answers to other versions of the study file are left out here. "
            "`clonk export` has them."
        )
    if about["bank"]["clips"] != about["bank"]["models"]:
        notes.append(
            "The clips were made with another bank of shapes than the models use, "
            "which can lower the models' accuracy."
        )
    return notes


def _procedure(settings: Settings, design: Design, people: bool) -> list[str]:
    """Sentences of the methods paragraph. The checks are told of only if people met them."""
    rules, quality = settings.exclude, settings.quality
    blocks = "every block" if settings.assignment.blocks == "within" else "one block"
    subsets = any(0 < (b.per_participant or 0) < b.clips for b in settings.blocks.values())
    parts = [
        f"The {counted(len(design.select('test')), 'test clip')} were drawn with seed "
        f"{settings.seed} (shape bank {design.bank}). Each participant took {blocks}, and heard "
        f"{'some' if subsets else 'all'} of its clips in an order of their own."
    ]
    if not people:
        return parts
    if quality.headphones:
        checks = [{"huggins": "Huggins pitch"}.get(name, name) for name in quality.headphones]
        parts.append(f"People were screened for headphones ({listed(checks)}).")
    reasons = ["dropped out"]
    if rules.max_missed_catches is not None and quality.catch_trials:
        reasons.append(f"missed more than {counted(rules.max_missed_catches, 'catch trial')}")
    if rules.max_focus_losses is not None:
        reasons.append(f"left the page more than {counted(rules.max_focus_losses, 'time')}")
    if rules.min_median_rt_ms is not None:
        reasons.append(f"had a median response time under {rules.min_median_rt_ms} ms")
    if rules.observers:
        reasons.append("were listed by the experimenter")
    return [*parts, f"We excluded those who {', or '.join(reasons)}."]
