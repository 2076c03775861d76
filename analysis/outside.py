"""Trial tables from anywhere, checked and brought into one form. No row goes unaccounted for."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ..stimuli.errors import InputError, unknown
from ..stimuli.tables import column_name, is_missing, numbers, plain_label, read_table, relabelled
from .trials import COLUMNS, KINDS
from .wording import some

Source = Path | str | pd.DataFrame

ONLY_TASK = "task"  # its name, in tables without that column
_OPTIONAL = ("kind", "task", "sweep", "excluded")
_KNOWN = (*COLUMNS, "sweep", "excluded")
_NOT_EXCLUDED = ("false", "f", "no", "n", "0", "none", "-", ".")
_EXCLUDED = ("true", "t", "yes", "y", "1")


@dataclass(frozen=True)
class Layout:
    """How tables differ from clonk's own."""

    columns: Mapping[str, str] = field(default_factory=dict)  # their name for each of ours
    item_pattern: str | None = None  # a regular expression for the part of a cell that is the item
    buttons: Sequence[str] = ()  # the options, where a response is an index from 0
    latent: str | None = None  # a column with a number for each item
    observer_from_file: bool = False
    repeats: bool = False  # whether an observer may answer an item more than once
    keep_case: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.buttons, str):
            names = [name.strip() for name in self.buttons.split(",") if name]
            object.__setattr__(self, "buttons", names)
        for name in self.columns:
            if name not in _KNOWN:
                raise unknown("column", name, _KNOWN)
        try:
            re.compile(self.item_pattern or "")
        except re.error as error:
            raise InputError(f"the item pattern is no regular expression: {error}") from None


def read_trials(sources: Sequence[Source], layout: Layout) -> tuple[pd.DataFrame, list[str]]:
    """One table, with each row's `file` and `row`, and notes on what was assumed or left out."""
    if not sources:
        raise InputError("give at least one trial table")
    if layout.observer_from_file:
        _check_file_names([Path(s) for s in sources if not isinstance(s, pd.DataFrame)])
    notes: list[str] = []
    tables = [_read(source, number, layout) for number, source in enumerate(sources, 1)]
    tasks = {task for table in tables if "task" in table for task in table["task"].unique()}
    if len(tasks) > 1 and (lacking := _lacking("task", tables)):
        raise InputError(f"{lacking[0]} has no column named task, and other tables do; add it")
    if lacking := _lacking("kind", tables):
        files = (
            some([Path(file).name for file in lacking])
            if len(lacking) < len(tables)
            else "any table"
        )
        notes.append(
            f"Observers are taken for people, as there is no column named kind in {files}."
        )
    defaults = {"task": min(tasks, default=ONLY_TASK), "kind": "human"}
    tables = [
        t.assign(**{name: defaults[name] for name in defaults if name not in t}) for t in tables
    ]
    trials = pd.concat(tables, ignore_index=True)
    trials["excluded"] = relabelled(trials["excluded"], _reason)
    trials["kind"] = relabelled(trials["kind"], str.casefold)
    _blank_missing(trials, layout.buttons)
    trials = _without_other_rows(trials, notes)
    if layout.item_pattern:
        trials["item"] = _matched(trials, re.compile(layout.item_pattern))
    if layout.buttons:
        trials["response"] = _pressed(trials, layout.buttons)
    for names in (["observer"], ["task"], ["item"], ["truth", "response"]):
        _respell(trials, names, layout.keep_case, notes)
    return trials, notes


def where(rows: pd.DataFrame) -> str:
    """The file and number of the first of these."""
    return f"{rows['file'].iloc[0]}, row {rows['row'].iloc[0]}"


def _check_file_names(files: list[Path]) -> None:
    named: dict[str, Path] = {}
    for file in files:
        if (first := named.setdefault(file.stem, file)) != file:
            raise InputError(f"{first} and {file} would be one participant; rename one of them")


def _lacking(column: str, tables: list[pd.DataFrame]) -> list[str]:
    return [table["file"].iloc[0] for table in tables if column not in table]


def _read(source: Source, number: int, layout: Layout) -> pd.DataFrame:
    theirs = {ours: column_name(name) for ours, name in layout.columns.items()}
    if isinstance(source, pd.DataFrame):
        path = Path(f"data frame {number}")
        text = source.astype(object).where(source.notna(), "").astype(str).reset_index(drop=True)
        table = pd.DataFrame({column_name(str(c)): relabelled(text[c], str.strip) for c in text})
        if table.empty:
            raise InputError(f"{path} has no rows")
    else:
        path = Path(source)
        table = read_table(path, [*_KNOWN, *theirs.values()])
    found = {}
    for ours in _KNOWN:
        # A table of clonk's own can be given beside those that need the other names.
        free = () if ours in theirs.values() and theirs.get(ours) != ours else (ours,)
        name = next((name for name in (theirs.get(ours), *free) if name in table), None)
        if ours == "observer" and layout.observer_from_file and "kind" not in table:
            found[ours] = pd.Series(path.stem, table.index)
        elif name is not None:
            found[ours] = table[name]
        elif ours in theirs or ours not in _OPTIONAL:
            raise InputError(
                f"{path} has no column named {theirs.get(ours, ours)}, only "
                f"{', '.join(table.columns[:30])}; say which it is with --column {ours}=NAME"
            )
    trials = pd.DataFrame({"excluded": ""} | found).assign(file=str(path), row=table.index)
    if "sweep" in trials:
        if (grouped := trials["sweep"].str.fullmatch(r"[1-9]\d*[.,]\d{3}")).any():
            raise InputError(f"{where(trials[grouped])}: write the sweep as a plain whole number")
        trials["sweep"] = numbers(trials["sweep"], path)
    if layout.latent and column_name(layout.latent) in table:
        trials["latent"] = numbers(table[column_name(layout.latent)], path)
    return trials


def _reason(cell: str) -> str:
    cell = _plain(cell)
    if is_missing(cell) or cell.casefold() in _NOT_EXCLUDED:
        return ""
    return "marked as excluded" if cell.casefold() in _EXCLUDED else cell


def _blank_missing(trials: pd.DataFrame, buttons: Sequence[str]) -> None:
    """R writes NA and PsychoPy None for no value, yet "na" and "None" can be answers too."""
    truths = set(trials["truth"].unique())
    options = {truth for truth in truths if not is_missing(truth) or truth in ("na", "Na", "nan")}
    options |= set(buttons)
    for doubtful in truths - options - {""}:
        # Instructions are not answered now with an option and now with what stands for their truth.
        rows = trials[(trials["truth"] == doubtful) & (trials["item"] != doubtful)]
        echoed = rows.loc[rows["response"] == doubtful, "item"]
        if len(odd := rows[rows["response"].isin(options) & rows["item"].isin(echoed)]):
            raise InputError(
                f"{where(odd)}: the truth {doubtful} could be an option or no value; "
                "list the options with --buttons, or else leave such cells empty"
            )
    none = () if "none" in map(str.casefold, options) else ("None",)
    for name in ("truth", "response"):
        trials[name] = relabelled(
            trials[name], lambda t: "" if (is_missing(t) or t in none) and t not in options else t
        )
    for name in ("observer", "task", "item"):
        trials[name] = relabelled(trials[name], lambda t: "" if t in ("NA", "null", "#N/A") else t)


def _without_other_rows(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Instructions and previews are no trials. Each trial must say who answered what."""
    untrue = trials["truth"] == ""
    asked = (~untrue).groupby([trials["task"], trials["item"]], observed=True).transform("any")
    if len(lacking := trials[untrue & asked & (trials["item"] != "")]):
        raise InputError(
            f"{where(lacking)} has no truth, though other rows give one for item "
            f"{lacking['item'].iloc[0]}; fill it in"
        )
    header = (trials["truth"] == trials["truth"].name) & (trials["response"] == "response")
    for other, what in (
        (untrue, "have no truth, as instructions have none"),
        (~untrue & (trials["kind"] == "preview"), "are previews"),
        (header, "repeat the header"),
    ):
        if other.any():
            notes.append(
                f"Rows left out because they {what}: {other.sum()}. "
                f"The first is {where(trials[other])}."
            )
            untrue |= other
    if (trials := trials[~untrue].reset_index(drop=True)).empty:
        raise InputError("no row has a truth; say which column holds it with --column truth=NAME")
    for name in ("observer", "task", "item"):
        if len(blank := trials[trials[name] == ""]):
            raise InputError(f"{where(blank)} has no {name}; fill it in, or remove the row")
    if len(strange := trials[~trials["kind"].isin((*KINDS, "model"))]):
        problem = unknown("kind", strange["kind"].iloc[0], (*KINDS, "model"))
        raise InputError(f"{where(strange)}: {problem}")
    return trials


def _matched(trials: pd.DataFrame, pattern: re.Pattern[str]) -> pd.Series:
    def part(cell: str) -> str:
        found = pattern.search(cell)
        return found[min(pattern.groups, 1)] or "" if found else ""

    items = relabelled(trials["item"], part)
    if len(missed := trials[items == ""]):
        raise InputError(
            f"{where(missed)}: the item pattern finds nothing in "
            f"{missed['item'].iloc[0]!r}; widen it"
        )
    return items


def _pressed(trials: pd.DataFrame, buttons: Sequence[str]) -> pd.Series:
    """Responses may also be the buttons' own names, as a model's usually are."""
    names = {str(index): name for index, name in enumerate(buttons)}
    cells = relabelled(trials["response"], _plain)
    index = cells.isin(names)
    name = relabelled(cells, str.casefold).isin([name.casefold() for name in buttons])
    if len(strange := trials[~index & ~name & (cells != "")]):
        raise InputError(
            f"{where(strange)}: {strange['response'].iloc[0]!r} is none of the buttons "
            f"0 to {len(buttons) - 1}; list them all"
        )
    # Where the buttons are named by numbers, the other responses of its kind in a file decide.
    counting, naming = (
        only.groupby([trials["file"], trials["kind"]], observed=True).transform("any")
        for only in (index & ~name, name & ~index)
    )
    if len(strange := trials[index & name & counting & naming]):
        raise InputError(
            f"{where(strange)}: {strange['response'].iloc[0]!r} could be a button's name or its "
            "place from 0, as this file has both; write all responses alike"
        )
    pressed = relabelled(cells, lambda cell: names.get(cell, cell))
    unsure = index & name & ~counting & ~naming & (pressed.astype(str) != cells.astype(str))
    if len(strange := trials[unsure & (trials["kind"] == "model")]):
        raise InputError(
            f"{where(strange)}: a model's {strange['response'].iloc[0]!r} could be a button's name "
            "or its place from 0; write names in every response, and leave out --buttons"
        )
    return pressed.astype(str).mask(name & naming, cells.astype(str))


def _plain(cell: str) -> str:
    """Spreadsheets and pandas write the number 2 as 2.0 or 2,0, and macOS writes accents apart."""
    if re.fullmatch(r"-?\d+[.,]\d+", cell) and not re.fullmatch(r"[1-9]\d*,000", cell):
        return re.sub(r"\.0+$", "", cell.replace(",", "."))
    return plain_label(cell)


def _respell(trials: pd.DataFrame, names: list[str], keep_case: bool, notes: list[str]) -> None:
    """Give each label its commonest spelling, in the first of the columns that has it."""
    spellings: dict[str, list[str]] = {}

    def key(label: str) -> str:
        loose = re.sub(r"(?<=[^\W\d])\.$", "", unicodedata.normalize("NFKC", label).casefold())
        return label if keep_case else loose

    for name in names:
        trials[name] = relabelled(trials[name], _plain)
        counts = trials[name].value_counts()
        for label in counts.index[np.lexsort((counts.index, -counts))]:
            if label not in (known := spellings.setdefault(key(label), [])):
                known.append(label)
    for name in names:
        trials[name] = relabelled(trials[name], lambda label: spellings[key(label)][0])
    if merged := [" = ".join(known) for known in spellings.values() if len(known) > 1]:
        notes.append(f"Taken for the same, unless you give --keep-case: {some(merged)}.")
