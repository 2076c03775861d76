"""Trial tables from anywhere, checked and brought into one form. No row goes unaccounted for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ..stimuli.errors import InputError, unknown
from ..stimuli.tables import column_name, is_missing, numbers, read_table, relabelled
from .trials import COLUMNS, KINDS
from .wording import some

Source = Path | str | pd.DataFrame

ONLY_TASK = "task"  # its name, in tables without that column
_OPTIONAL = ("kind", "task", "sweep", "excluded")
_KNOWN = (*COLUMNS, "sweep", "excluded")
_NOT_EXCLUDED, _EXCLUDED = ("false", "f", "no", "n", "0"), ("true", "t", "yes", "y", "1")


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
    notes: list[str] = []
    tables = [_read(source, number, layout) for number, source in enumerate(sources, 1)]
    for name, default, note in (
        ("task", ONLY_TASK, ""),
        (
            "kind",
            "human",
            "Observers are taken for people where there is no column named kind: {}.",
        ),
    ):
        lacking = [table["file"].iloc[0] for table in tables if name not in table]
        others = {value for table in tables if name in table for value in table[name].unique()}
        if name == "task" and lacking and len(others) > 1:
            raise InputError(f"{lacking[0]} has no column named task, and other tables do; add it")
        default = min(others, default=default) if name == "task" else default
        tables = [table if name in table else table.assign(**{name: default}) for table in tables]
        notes += (
            [note.format(some([Path(file).name for file in lacking]))] if lacking and note else []
        )
    trials = pd.concat(tables, ignore_index=True)
    trials["excluded"] = relabelled(trials["excluded"], _reason)
    trials["kind"] = relabelled(trials["kind"], str.casefold)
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
    if is_missing(cell) or cell.casefold() in _NOT_EXCLUDED:
        return ""
    return "marked as excluded" if cell.casefold() in _EXCLUDED else cell


def _without_other_rows(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Instructions and previews are no trials. Each trial must say who answered what."""
    # R writes NA, and "na" can be a true answer, as among syllables.
    real = {truth for truth in trials["truth"].unique() if truth in ("na", "Na", "nan")}
    for name in ("truth", "response"):
        trials[name] = relabelled(
            trials[name], lambda t: "" if is_missing(t) and t not in real else t
        )
    for name in ("observer", "task", "item"):
        trials[name] = relabelled(trials[name], lambda t: "" if t in ("NA", "null", "#N/A") else t)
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
    names = {str(index): name for index, name in enumerate(buttons)}
    responses = relabelled(trials["response"], lambda cell: names.get(_plain(cell), cell))
    allowed = {"", *(name.casefold() for name in buttons)}
    if len(strange := trials[~relabelled(responses, str.casefold).isin(allowed)]):
        raise InputError(
            f"{where(strange)}: {strange['response'].iloc[0]!r} is none of the buttons "
            f"0 to {len(buttons) - 1}; list them all"
        )
    return responses


def _plain(cell: str) -> str:
    """Spreadsheets and pandas write the number 2 as 2.0 or 2,0."""
    if re.fullmatch(r"-?\d+[.,]\d+", cell):
        return re.sub(r"\.0+$", "", cell.replace(",", "."))
    return " ".join(cell.split())


def _respell(trials: pd.DataFrame, names: list[str], keep_case: bool, notes: list[str]) -> None:
    """Give each label its commonest spelling, in the first of the columns that has it."""
    spellings: dict[str, list[str]] = {}

    def key(label: str) -> str:
        return label if keep_case else label.casefold()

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
