"""The report of trial tables that were made anywhere."""

import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from ..experiment.study import REPORT_PAGE
from ..stimuli.audio import AUDIO_SUFFIXES
from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from .answers import in_order
from .bootstrap import RESAMPLES
from .hearing import FOLDS, hear_files
from .listeners import refuse_reserved
from .outside import Layout, Source, read_trials
from .outside_tasks import sheets_of
from .publish import Report, publish
from .summary import MARGIN, Method
from .trials import KINDS
from .wording import some


def report_trials(
    tables: Source | Iterable[Source],
    output: Path | str,
    layout: Layout | None = None,
    clips: Path | str | None = None,
    title: str = "Participants and models",
    progress: Progress = silent,
    *,
    listeners: bool = True,
    resamples: int = RESAMPLES,
    margin: float = MARGIN,
    seed: int = 0,
) -> Report:
    """Write the report of files or data frames into the folder `output`.

    `clips` is a folder with an audio file named after each item. The last four are as for a study.
    """
    method, layout = Method(resamples, margin, seed), layout or Layout()
    if Path(output).is_file():
        raise InputError(f"{output} is a file; name a folder for the report")
    sources = [tables] if isinstance(tables, Path | str | pd.DataFrame) else list(tables)
    trials, notes = read_trials(sources, layout)
    counted = trials[trials["excluded"] == ""]
    models = counted.loc[counted["kind"] == "model", "observer"].unique().tolist()
    sheets = sheets_of(trials, layout, notes)
    audio = {} if clips is None else _audio(Path(clips), counted["item"].unique().tolist(), notes)
    hearings = {}
    if audio and listeners:
        refuse_reserved(models)
        hearings = hear_files(sheets, audio, progress)
        if deaf := [sheet.name for sheet in sheets if sheet.name not in hearings]:
            notes.append(
                f"The listener and the baseline need every item's audio, and {FOLDS} items of each "
                f"class. They were not run on {some(deaf)}."
            )
    about = {
        "title": title,
        "participants": {kind: _count(trials[trials["kind"] == kind]) for kind in KINDS},
        "models": {name: {} for name in models},
        "notes": notes,
    }
    if left := int(((trials["kind"] == "model") & (trials["excluded"] != "")).sum()):
        notes.append(f"Rows of models that are marked as excluded, and left out: {left}.")
    page = Path(output) / REPORT_PAGE.name
    return publish(page, about, trials, sheets, hearings, audio, method, progress)


def _audio(folder: Path, items: list[str], notes: list[str]) -> dict[str, Path]:
    """The file of each item: by its path in the folder, or its name, with or without the suffix."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}; correct --clips")
    files: dict[str, set[Path]] = {}
    for file in folder.rglob("*"):
        if file.suffix.lower() in AUDIO_SUFFIXES and file.is_file():
            inside = file.relative_to(folder)
            for name in (inside, inside.with_suffix(""), file.name, file.stem):
                files.setdefault(
                    unicodedata.normalize("NFC", Path(name).as_posix()).casefold(), set()
                ).add(file)
    found = {}
    for item in items:
        path = item.replace("\\", "/").casefold()
        first, *others = sorted(files.get(path) or files.get(path.rpartition("/")[2]) or [Path()])
        if others:
            raise InputError(f"item {item} could be {first} or {others[0]}; keep one of them")
        if first.name:
            found[item] = first
    if not found:
        raise InputError(
            f"no audio file in {folder} is named after an item, as {items[0]}.wav would be"
        )
    if silent_items := [item for item in items if item not in found]:
        notes.append(f"Items without an audio file: {some(in_order(silent_items))}.")
    return found


def _count(rows: pd.DataFrame) -> dict[str, Any]:
    left, totals = rows[rows["excluded"] != ""], rows["observer"].value_counts()
    excluded = {}
    for name, own in left.groupby("observer", observed=True):
        part = f" ({len(own)} of {totals[name]} answers)" if len(own) < totals[name] else ""
        excluded[name] = some(own["excluded"].unique()) + part
    return {
        "observers": rows.loc[rows["excluded"] == "", "observer"].nunique(),
        "answers": len(rows) - len(left),
        "excluded": excluded,
    }
