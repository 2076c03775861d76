"""Tables as people save them: CSV with any usual separator, TSV, and Excel workbooks."""

import codecs
import csv
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from .errors import InputError

LARGEST_TABLE = 1_000_000_000  # bytes; of a workbook, once it is unpacked
_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 50  # rows
_MOST_COLUMNS = 2000
_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")


def column_name(text: str) -> str:
    """A header without regard to case, or to what stands between its words."""
    return re.sub(r"[\s_.-]+", "_", text.strip().casefold())


def plain_label(text: str) -> str:
    """Labels that look the same are the same, however their accents and spaces are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_missing(text: str) -> bool:
    """Whether a cell holds one of the ways in which programs write "no value"."""
    return text.casefold() in _MISSING


def read_table(path: Path, expected: Collection[str], largest: int = LARGEST_TABLE) -> pd.DataFrame:
    """The rows below the header, as categorical columns of text without outer spaces.

    The header is the first row that holds most of the `expected` names. Columns are named by
    `column_name`, the index is the row's number in a spreadsheet, and empty rows are left out.
    """
    wanted = {column_name(name) for name in expected}
    return _under(*read_cells(path, expected, largest), wanted, path)


def read_cells(
    path: Path, expected: Collection[str], largest: int = LARGEST_TABLE
) -> tuple[list[str], pd.DataFrame]:
    """As `read_table`, but the header as it is written, and the columns by their position."""
    wanted = {column_name(name) for name in expected}
    _check_size(path, path.stat().st_size, largest)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: this kind of spreadsheet is not read; save it as xlsx or CSV")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        header, cells = _workbook(path, wanted, largest)
    else:
        header, cells = _text(path, wanted)
    cells = pd.DataFrame({place: relabelled(cells[place], str.strip) for place in cells})
    return header, cells[(cells != "").any(axis=1)]


def relabelled(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    """A categorical column with `change` applied once to each of its distinct values."""
    old, distinct = pd.factorize(column)
    new, labels = pd.factorize(np.array([*map(change, distinct.tolist())], dtype=object))
    values = pd.Categorical.from_codes(new[old], pd.Index(labels, dtype="str"))
    return pd.Series(values, column.index, name=column.name)


def numbers(column: pd.Series, path: Path) -> np.ndarray:
    """A column of `read_table` as floats, with NaN where missing. A comma is a decimal mark."""
    text = column.astype("category").cat.remove_unused_categories()
    labels = text.cat.categories.to_series().str.replace("−", "-")
    values = pd.to_numeric(labels.str.replace(",", "."), errors="coerce").to_numpy(float)
    wrong = ~np.isfinite(values) & ~labels.map(is_missing).to_numpy(bool)
    problem = "is not a number"
    if not wrong.any() and labels.str.contains(".", regex=False).any():
        wrong = labels.str.contains(",").to_numpy(bool)
        problem = "has a comma where other rows have a point"
    grouped = labels.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").to_numpy(bool)
    whole = labels.str.fullmatch(r"-?\d{1,3}").to_numpy(bool)
    if not wrong.any() and whole.any() and (grouped | whole | np.isnan(values)).all():
        wrong, problem = grouped, "could hold thousands or decimals"
    if wrong.any():
        row = text.index[wrong[text.cat.codes]][0]
        raise InputError(
            f"{path}, row {row}: {text[row]!r} under {column.name} {problem}; "
            "write it as 1234.5, without units or thousands separators"
        )
    return values[text.cat.codes]


def _check_size(path: Path, size: int, largest: int) -> None:
    if size > largest:
        raise InputError(f"{path} holds more than {largest / 1e6:g} MB; give a smaller table")


def _find_header(rows: Iterable[list[str]], wanted: set[str]) -> tuple[tuple[int, int], int]:
    """How much the likeliest header looks like one, and its place among the first rows."""
    likeness = []
    for row in islice(rows, _HEADER_WITHIN):
        names = [name for name in map(column_name, row) if name]
        known = len(wanted.intersection(names))
        likeness.append((known, 0 if known else len(names)))
    return (max(likeness), likeness.index(max(likeness))) if likeness else ((0, 0), 0)


def _text(path: Path, wanted: set[str]) -> tuple[list[str], pd.DataFrame]:
    with path.open("rb") as raw:  # Excel's "Unicode text" is UTF-16, and starts by saying so
        encoding = "utf-16" if raw.read(2) == codecs.BOM_UTF16_LE else "utf-8-sig"
    try:
        with path.open(encoding=encoding, newline="") as file:
            start = file.read(1_000_000).splitlines(keepends=True)[: 10 * _HEADER_WITHIN]
        csv.field_size_limit(1_000_000)
        readings = {
            mark: list(csv.reader(start, delimiter=mark, skipinitialspace=True))
            for mark in _SEPARATORS
        }
        found = {mark: _find_header(rows, wanted) for mark, rows in readings.items()}
        # The words of a title, or of a header such as "time (s)", are no columns.
        marks = [m for m in _SEPARATORS[:-1] if found[m][0] > (0, 1)] or _SEPARATORS
        mark = max(marks, key=lambda mark: found[mark][0])
        place = found[mark][1]
        header = readings[mark][place] if start else []
        if len(header) > _MOST_COLUMNS:
            raise InputError(f"{path} has more than {_MOST_COLUMNS} columns; keep those needed")
        # Spare columns show cells beyond the header, which pandas would take for an index.
        width = max(map(len, readings[mark][place:]), default=0) + 1
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            cells = pd.read_csv(
                path,
                sep=mark,
                names=range(width),
                index_col=False,
                skiprows=place,
                dtype=object,
                encoding=encoding,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as “CSV UTF-8” or as xlsx") from None
    except (pd.errors.ParserError, pd.errors.ParserWarning, csv.Error) as error:
        cause = str(error).strip().rpartition("C error: ")[2]
        raise InputError(f"{path}: {cause}; check that row's quotes and separators") from None
    cells.index += place + 1
    return header, cells.iloc[1:]


def read_sheets(path: Path, largest: int) -> dict[str, pd.DataFrame]:
    """Every cell of a workbook as text, by the name of its sheet."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(part.file_size for part in archive.infolist()), largest)
        # openpyxl warns of the styles and extensions that it passes over.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            sheets = pd.read_excel(
                path, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
            )
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise InputError(f"{path} is not an Excel workbook; save it again as xlsx or CSV") from None
    return {name: sheet.fillna("") for name, sheet in sheets.items()}  # error cells, as #N/A


def _workbook(path: Path, wanted: set[str], largest: int) -> tuple[list[str], pd.DataFrame]:
    sheets = read_sheets(path, largest)
    found = {
        name: _find_header(sheet.head(_HEADER_WITHIN).to_numpy().tolist(), wanted)
        for name, sheet in sheets.items()
    }
    best = max(likeness for likeness, _ in found.values())
    first, *others = (name for name in sheets if found[name][0] == best)
    if others and best[0]:
        raise InputError(
            f"{path}: the sheets {first!r} and {others[0]!r} both hold such a table; "
            "save each as a file of its own"
        )
    cells, place = sheets[first], found[first][1]
    cells.index += 1
    return cells.iloc[place].tolist() if len(cells) else [], cells.iloc[place + 1 :]


def _under(header: list[str], cells: pd.DataFrame, wanted: set[str], path: Path) -> pd.DataFrame:
    """The cells with their columns' names."""
    if cells.empty:
        raise InputError(f"{path} has no rows below a header")
    names = [column_name(name) for name in header]
    beyond = (cells.iloc[:, len(names) :] != "").any(axis=1)
    if beyond.any() and _has_row_names(cells, len(names)):
        names.insert(0, "")
    elif beyond.any():
        raise InputError(
            f"{path}, row {beyond.idxmax()}: there are more cells than the header has; "
            "put quotes around any cell that holds the separator"
        )
    for name in wanted:
        if names.count(name) > 1:
            raise InputError(f"{path} has two columns named {name}; rename one")
    return pd.DataFrame({name: cells[place] for place, name in enumerate(names) if name})


def _has_row_names(cells: pd.DataFrame, width: int) -> bool:
    """R's write.table numbers the rows, in a first column that its header leaves out."""
    first, spare = cells[0], cells.iloc[:, width + 1 :]
    return bool(first.is_unique and first.str.isdigit().all() and (spare == "").all(axis=None))
