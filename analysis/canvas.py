"""Figures and axes measured in millimetres."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLUMN, PAGE = 88, 180  # mm: one and two columns of a journal
GREY = "#666666"
_INCH = 25.4  # mm
_UNDER_TICKS, _BESIDE_TICKS = 6.6, 11  # mm


def blank(width: float, height: float) -> Figure:
    return Figure(figsize=(width / _INCH, height / _INCH))


def axes_at(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    across, up = figure.get_size_inches() * _INCH
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    # Labels go in the margins that were left for them, so matplotlib need not measure the ticks.
    axes.xaxis.set_label_coords(0.5, -_UNDER_TICKS / height)
    axes.yaxis.set_label_coords(-_BESIDE_TICKS / width, 0.5)
    return axes


def text_width(text: str, size: float = 7) -> float:
    """About how wide a line is in mm, at a size in points."""
    ems = sum(0.33 if c in " fijlrt.,-" else 0.95 if c in "mwMW+" else 0.66 for c in text)
    return ems * size * _INCH / 72


def shortened(text: str, longest: int) -> str:
    """On one line, and without its middle if it is too long."""
    text, half = " ".join(text.split()), longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"
