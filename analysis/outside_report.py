"""The report of trial tables that were made anywhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..experiment.study import REPORT_PAGE
from ..experiment.tasks import credit_for
from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from .answers import in_order
from .bootstrap import RESAMPLES
from .listeners import FOLDS, hear_files
from .outside import ONLY_TASK, Layout, Source, read_trials, some, where
from .publish import Report, publish, refuse_reserved
from .summary import MARGIN, Method
from .trials import KINDS, TaskSheet

MOST_OPTIONS, MOST_TASKS, MOST_MODELS, MOST_OBSERVERS = 120, 100, 40, 50_000
MOST_CELLS = 20_000_000  # observers or sweeps, times items, in one task
_AUDIO = (".wav", ".flac", ".ogg", ".mp3")


def report_trials(
    tables: Source | Sequence[Source],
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
    sources = [tables] if isinstance(tables, Path | str | pd.DataFrame) else tables
    trials, notes = read_trials(sources, layout)
    _check_truths(trials, layout)
    counted = trials[trials["excluded"] == ""]
    models = counted.loc[counted["kind"] == "model", "observer"].unique().tolist()
    tasks: dict[Any, pd.DataFrame] = dict(iter(counted.groupby("task", observed=True, sort=False)))
    if not tasks:
        raise InputError("every row is marked as excluded; check that column")
    _at_most(MOST_TASKS, len(tasks), "tasks")
    _at_most(MOST_MODELS, len(models), "models")
    sheets = [_sheet(name, rows, layout, notes) for name, rows in tasks.items()]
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


def _at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"there are {count:,} {what}, and a report takes {limit:,}; "
            "check that the columns are the right ones, or split the table"
        )


def _check_truths(trials: pd.DataFrame, layout: Layout) -> None:
    """An item has one truth in a task, and one value of the latent."""
    if layout.latent and "latent" not in trials:
        raise InputError(f"no table has a column named {layout.latent}; correct --latent")
    for column, what in (("truth", "truths"), ("latent", f"values of {layout.latent}")):
        if column not in trials:
            continue
        distinct = trials.dropna(subset=column).drop_duplicates(["task", "item", column])
        torn = distinct[distinct.duplicated(["task", "item"], keep=False)]
        if len(torn):
            first, *_ = (rows for _, rows in torn.groupby(["task", "item"], sort=False))
            versions = [f"{first[column].iloc[n]} in {where(first.iloc[n:])}" for n in (0, 1)]
            task = "" if (name := first["task"].iloc[0]) == ONLY_TASK else f" of task {name}"
            raise InputError(
                f"conflicting {what} for {some(torn['item'].unique())}: "
                f"item {first['item'].iloc[0]}{task} is {' and '.join(versions)}; "
                "correct it, or name a column of tasks with --column task=NAME"
            )


def _sheet(name: str, rows: pd.DataFrame, layout: Layout, notes: list[str]) -> TaskSheet:
    items = in_order(rows["item"].unique())
    truths = rows.drop_duplicates("item").set_index("item")["truth"].astype(str)[items]
    truths.index = pd.Index(items)
    true, given = set(truths), set(rows["response"].unique()) - {""}
    spelled = {option.casefold() for option in true | given}
    options = in_order(true | given | {b for b in layout.buttons if b.casefold() not in spelled})
    _at_most(MOST_OPTIONS, len(options), f"different truths and responses in {name}")
    people = rows[rows["kind"] != "model"]
    _at_most(MOST_OBSERVERS, people["observer"].nunique(), f"participants in {name}")
    steps = rows["sweep"].nunique() if "sweep" in rows else 0
    cells = max(people["observer"].nunique(), steps * len(options)) * len(items)
    _at_most(MOST_CELLS, cells, f"pairs of an observer and an item in {name}")
    _check_responses(name, rows, true, notes)
    if not layout.repeats:
        _check_repeats(rows)
    _check_models(name, rows[rows["kind"] == "model"], set(people["item"].unique()) or set(items))
    latent = None
    if "latent" in rows:
        values = rows.groupby("item", observed=True)["latent"].first()
        latent = pd.Series(values[items].to_numpy(), items, name=layout.latent)
    label = "All items" if name == ONLY_TASK else name
    return TaskSheet(name, label, "", tuple(options), truths, latent, credit_for(name))


def _check_responses(task: str, rows: pd.DataFrame, true: set[str], notes: list[str]) -> None:
    answered = rows[rows["response"] != ""]
    possible = answered["response"].isin(true)
    if possible.all():
        return
    # One file in another code, such as that of a model, must not pass for a bad observer.
    lost = ~possible.groupby(answered["file"], observed=True).transform("any")
    if lost.any():
        strange = answered[lost]
        raise InputError(
            f"no response to {task} in {strange['file'].iloc[0]} "
            f"({some(strange['response'].unique())}) is one of its truths "
            f"({some(in_order(true))}); write both alike, or name the buttons with --buttons"
        )
    notes.append(
        f"Responses to {task} that are no item's truth count as options, and as wrong: "
        f"{some(in_order(answered.loc[~possible, 'response'].unique()))}."
    )


def _check_repeats(rows: pd.DataFrame) -> None:
    keys = rows[["kind", "observer", "item"]].copy()
    if "sweep" in rows:
        keys["sweep"] = rows["sweep"].fillna(0).where(rows["kind"] == "model", 0)
    if (again := keys.duplicated()).any():
        same = rows[(keys == keys[again].iloc[0]).all(axis=1)]
        raise InputError(
            f"{same['observer'].iloc[0]} answers item {same['item'].iloc[0]} more than once, in "
            f"{where(same)} and in {where(same.iloc[1:])}; remove the repeats "
            f"({again.sum():,} rows), or give --repeats to count them all"
        )


def _check_models(task: str, rows: pd.DataFrame, wanted: set[str]) -> None:
    """A model must answer, from its first sweep on, every item that it is compared on."""
    for name, own in rows.groupby("observer", observed=True):
        sweeps = own["sweep"].fillna(0) if "sweep" in own else pd.Series(0, own.index)
        if len(strange := own[(sweeps % 1 != 0) | ~sweeps.between(0, 1e9)]):
            raise InputError(f"{where(strange)}: a sweep is a whole number from 0; correct it")
        needed = wanted | set(own["item"].unique())
        if lacking := in_order(needed - set(own.loc[sweeps == sweeps.min(), "item"].unique())):
            when = f" at sweep {sweeps.min():g}" if sweeps.nunique() > 1 else ""
            raise InputError(
                f"the model {name} lacks {len(lacking)} of the {len(needed)} items of {task}"
                f"{when}: {some(lacking)}; add their rows, with an empty response if it gave none"
            )


def _audio(folder: Path, items: list[str], notes: list[str]) -> dict[str, Path]:
    """The file of each item: by its path in the folder, or its name, with or without the suffix."""
    if not folder.is_dir():
        raise InputError(f"there is no folder {folder}; correct --clips")
    files: dict[str, set[Path]] = {}
    for file in folder.rglob("*"):
        if file.suffix.lower() in _AUDIO and file.is_file():
            inside = file.relative_to(folder)
            for name in (inside, inside.with_suffix(""), file.name, file.stem):
                files.setdefault(Path(name).as_posix().casefold(), set()).add(file)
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
