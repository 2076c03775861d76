"""A task's confusion matrices, with each model's difference from the participants below its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from .answers import places
from .canvas import GREY, PAGE, axes_at, blank, shortened, text_width
from .frames import LABELS

# Blue is more, and orange is less.
_SHADES = LinearSegmentedColormap.from_list("shades", ["#D55E00", "#FFFFFF", "#0072B2"], 255)
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_GAP, _TITLE, _KEY = 4, 8, 11  # mm
_LARGEST_CELL, _LEAST_FOR_NUMBERS, _LEAST_CELL = 12, 4.5, 1.8  # mm


def short_names(options: Sequence[str]) -> list[str]:
    """Options that list parts, as bronze+wood+wood does, by their initials if those differ."""
    initials = ["".join(part[:1].upper() for part in option.split("+")) for option in options]
    if any("+" in option for option in options) and len(set(initials)) == len(options):
        return initials
    return [shortened(option, 16) for option in options]


def initials_key(options: Sequence[str]) -> str:
    """What the letters of `short_names` stand for, if it gives letters."""
    if not any("+" in option for option in options) or any("+" in n for n in short_names(options)):
        return ""
    parts = sorted({part for option in options for part in option.split("+")})
    return ", ".join(f"{part[:1].upper()} {part}" for part in parts)


def confusion_figure(label: str, options: Sequence[str], rows: pd.DataFrame) -> Figure:
    names, count = short_names(options), len(options)
    groups: Any = rows.groupby(["observer", "kind"], sort=False)
    observers = [(name, own) for (name, _), own in groups]
    left = max(map(text_width, names)) + 7
    fitting = int((PAGE - left) // (max(count * _LEAST_CELL, 26) + _GAP))
    columns = int(np.clip(fitting, 1, len(observers)))
    cell = min(((PAGE - left) / columns - _GAP) / count, max(_LARGEST_CELL, 30 / count))
    side, size = cell * count, min(7, cell * 2.7)
    upright = max(text_width(name, size) for name in names) < cell
    below = 3 + (2 if upright else max(text_width(name, size) for name in names))

    # Each line of panels is a list of (column, title, rows, the column that is shown).
    lines: list[list[tuple[int, str, pd.DataFrame, str]]] = []
    for start in range(0, len(observers), columns):
        some = list(enumerate(observers[start : start + columns]))
        lines.append([(place, name, own, "share") for place, (name, own) in some])
        lines.append(
            [
                (
                    place,
                    f"{name} minus\n{LABELS[max(own['compared_with'])].lower()}",
                    own,
                    "difference",
                )
                for place, (name, own) in some
                if own["difference"].count()
            ]
        )
    lines = [line for line in lines if line]
    height = len(lines) * (_TITLE + side) + below + _KEY
    figure = blank(PAGE, height)
    axes = axes_at(figure, 0, 0, PAGE, height)
    axes.set(xlim=(0, PAGE), ylim=(height, 0))
    axes.set_axis_off()
    middles = (np.arange(count) + 0.5) * cell
    for number, line in enumerate(lines):
        top = number * (_TITLE + side) + _TITLE
        for place, title, own, column in line:
            corner = np.array([left + place * (side + _GAP), top])
            title = "\n".join(
                shortened(part, int((side + _GAP) / 1.25)) for part in title.split("\n")
            )
            axes.text(corner[0] + side / 2, top - 1, title, ha="center", va="bottom", size=6.5)
            at = np.c_[places(own["response"], options), places(own["truth"], options)]
            _matrix(axes, corner, cell, count, at, own[column].to_numpy(), column == "difference")
        edge = left + line[0][0] * (side + _GAP) - 1
        for name, middle in zip(names, middles, strict=True):
            axes.text(edge, top + middle, name, ha="right", va="center_baseline", size=size)
    foot, turn = height - below - _KEY, 0 if upright else 90
    for place in range(columns):
        lowest = max(n for n, line in enumerate(lines) if any(panel[0] == place for panel in line))
        for name, middle in zip(names, middles, strict=True):
            x = left + place * (side + _GAP) + middle
            y = (lowest + 1) * (_TITLE + side) + 1
            axes.text(x, y, name, ha="center", va="top", rotation=turn, size=size)
    axes.text(1, foot / 2 + _TITLE / 2, "True class", rotation=90, ha="left", va="center")
    axes.text(left, height - _KEY + 2, f"{shortened(label, 30)}: response", va="center")
    axes.text(left, height - _KEY + 6, initials_key(options), va="center", color=GREY)
    _key(axes, height - _KEY, cell, bool(rows["difference"].count()))
    return figure


def _matrix(
    axes: Axes,
    corner: np.ndarray,
    cell: float,
    count: int,
    at: np.ndarray,
    values: np.ndarray,
    signed: bool,
) -> None:
    shaded = np.abs(values) > 0
    squares = corner + cell * (at[shaded, None] + _SQUARE)
    axes.add_collection(
        PolyCollection(list(squares), fc=_shades(values[shaded], cell), ec="none"), False
    )
    frame = PolyCollection([corner + cell * count * _SQUARE], fc="none", ec=GREY, lw=0.4)
    axes.add_collection(frame, False)
    numbered = np.isfinite(values) & (cell >= _LEAST_FOR_NUMBERS)
    for (x, y), value in zip(corner + cell * (at[numbered] + 0.5), values[numbered], strict=True):
        percent = round(100 * value)
        text = f"{percent:+d}".replace("-", "−") if signed and percent else str(percent)
        colour = "white" if abs(value) > 0.75 else "black"
        axes.text(x, y, text, ha="center", va="center_baseline", size=6, color=colour)


def _shades(values: np.ndarray, cell: float) -> np.ndarray:
    """Without numbers in the cells, the root is shaded, so that small shares show."""
    power = 1 if cell >= _LEAST_FOR_NUMBERS else 0.5
    return _SHADES((np.sign(values) * np.abs(values) ** power + 1) / 2)


def _key(axes: Axes, top: float, cell: float, signed: bool) -> None:
    xs, shares = PAGE - 50 + np.linspace(0, 40, 21), np.linspace(-1 if signed else 0, 1, 21)
    squares = [np.array([x - 1, top + 3.5]) + _SQUARE * 2 for x in xs]
    axes.add_collection(PolyCollection(squares, fc=_shades(shares, cell), ec="none"), False)
    axes.text(xs[10], top + 1.5, "% of a class’s answers", ha="center", va="center", size=6)
    for x, share in zip(xs[::5], shares[::5], strict=True):
        text = f"{100 * share:.0f}".replace("-", "−")
        axes.text(x, top + 6.3, text, ha="center", va="top", size=6)
