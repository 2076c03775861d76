"""The report's figures, at a journal's column widths. Each is drawn from the rows of its CSV file.

They are laid out in millimetres, since a layout engine would draw each of them several times.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .canvas import COLUMN, GREY, PAGE, axes_at, blank, shortened, text_width
from .confusion_figure import confusion_figure
from .frames import LABELS
from .scores import AGREEMENTS

NAMES = {
    "accuracy": "Accuracy",
    "credit": "Partial credit",
    "d_prime": "d′",
    "error_consistency": "Error consistency",
    "confusion_correlation": "Confusion correlation",
    "item_correlation": "Per-item correlation",
    "bits": "Bits per answer",
}
# Okabe and Ito's palette stays distinct under colour blindness, and the markers in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9", "#CC79A7")
_MARKERS = "s^Dv<P>X*"
_OTHERS = {"human": ("#000000", "o"), "simulated": ("#666666", "h"), "truth": ("#999999", "x")}
_ROUND = (1, 2, 5, 10)  # steps between ticks
_LINE = 3.4  # mm, of a legend
_TOP, _BOTTOM = 3, 10.5  # mm

Styles = Mapping[tuple[str, str], tuple[str, str]]  # colour and marker, by observer and kind


@dataclass(frozen=True, eq=False)
class Chart:
    name: str  # of its files
    caption: str
    numbers: pd.DataFrame
    draw: Callable[[pd.DataFrame], Figure]
    place: str  # on the page: a section, or "task"
    task: str | None = None


def charts(summary: dict[str, Any], frames: Mapping[str, pd.DataFrame]) -> list[Chart]:
    """Every figure that the numbers allow."""
    models = zip(summary["models"], cycle(_COLOURS), cycle(_MARKERS))
    styles = {(name, "model"): (colour, marker) for name, colour, marker in models}
    every = [*_overviews(summary, frames, styles), *_of_tasks(summary, frames, styles)]
    for stem, name in _stems(summary["models"]).items():
        curves = frames["likelihoods"][frames["likelihoods"]["observer"] == name]
        caption = f"The mean likelihood of the states of {name}, by sweep."
        every.append(Chart(f"likelihood-{stem}", caption, curves, _likelihood, "likelihood"))
    return [chart for chart in every if len(chart.numbers)]


def _overviews(
    summary: dict[str, Any], frames: Mapping[str, pd.DataFrame], styles: Styles
) -> Iterator[Chart]:
    tasks, kind, scores = summary["tasks"], summary["compared_with"], frames["scores"]
    labels = {key: task["label"] for key, task in tasks.items()}
    for statistic, floor, guess in (
        ("accuracy", "majority", "Commonest answer"),
        ("credit", "credit_chance", "Guessing"),
    ):
        rows = scores[scores["statistic"] == statistic]
        rows = rows.assign(chance=[tasks[key][floor] for key in rows["task"]])
        draw = partial(_by_task, labels, styles, [statistic], guess)
        yield Chart(statistic, f"{NAMES[statistic]}, with 95% intervals.", rows, draw, statistic)
    if kind is None:
        return
    who = LABELS[kind].lower()
    rows = scores[scores["statistic"].isin(AGREEMENTS) & (scores["compared_with"] == kind)]
    rows = rows.dropna(subset="value")
    shown = [statistic for statistic in AGREEMENTS if statistic in set(rows["statistic"])]
    caption = f"Agreement with {who}, with 95% intervals. Their own mark is the ceiling."
    caption += " A hollow mark has no interval." if rows["low"].isna().any() else ""
    draw = partial(_by_task, labels, styles, shown, "", note=f"with {who}")
    yield Chart("agreement", caption, rows, draw, "agreement")
    caption = f"How well each predicts the answers of {who} to held-out items, with 95% intervals."
    rows = frames["ranking"].dropna(subset="value")
    yield Chart("ranking", caption, rows, partial(_ranking, styles, who), "ranking")


def _of_tasks(
    summary: dict[str, Any], frames: Mapping[str, pd.DataFrame], styles: Styles
) -> Iterator[Chart]:
    for stem, key in _stems(summary["tasks"]).items():
        task = summary["tasks"][key]
        label = task["label"]
        confusions, sweeps, latents = (
            frames[name][frames[name]["task"] == key]
            for name in ("confusions", "sweeps", "latents")
        )
        draw = partial(confusion_figure, label, task["options"])
        yield Chart(f"{stem}-confusion", f"{label}: confusions.", confusions, draw, "files", key)
        for statistic, rows in sweeps.groupby("statistic") if sweeps["sweep"].count() else ():
            name = NAMES[str(statistic)]
            caption = f"{label}: {name.lower()} by sweep. Bands are 95% intervals."
            draw = partial(_sweeps, styles, f"{name}: {label}")
            yield Chart(f"{stem}-{statistic}-by-sweep", caption, rows, draw, "task", key)
        caption = f"{label}: accuracy in parts of the latent’s range, with 95% intervals."
        draw = partial(_latent, styles, f"Accuracy: {label}")
        yield Chart(f"{stem}-accuracy-by-latent", caption, latents, draw, "task", key)


def _stems(names: Sequence[str]) -> dict[str, str]:
    """The names by a distinct word for each that is safe in a file's name."""
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower())[:60].strip("-") or "task"
        while stem in stems:
            stem += "_"
        stems[stem] = name
    return stems


def _series(rows: pd.DataFrame, styles: Styles) -> list[tuple[str, str, str, pd.DataFrame]]:
    """The name, colour, marker and rows of each observer."""
    groups: Any = rows.groupby(["observer", "kind"], sort=False)
    return [(key[0], *(styles.get(key) or _OTHERS[key[1]]), own) for key, own in groups]


def _with_legend(width: float, height: float, handles: list[Line2D]) -> Figure:
    """A figure with room for a legend above that `height`."""
    names = [shortened(str(handle.get_label()), 45) for handle in handles]
    widths = np.array([text_width(name) + 8 for name in names])
    counts = range(1, len(names) + 1)
    spans = [sum(column.max() for column in np.array_split(widths, count)) for count in counts]
    columns = max((n for n, span in zip(counts, spans, strict=True) if span < width - 4), default=1)
    figure = blank(width, height + _LINE * -(-len(names) // columns) + 1)
    figure.legend(
        handles,
        names,
        loc="upper center",
        ncols=columns,
        frameon=False,
        borderaxespad=0,
        columnspacing=1,
        handlelength=1.6,
        handletextpad=0.4,
        labelspacing=0.3,
    )
    return figure


def _key(name: str, colour: str, marker: str = "", line: str = "") -> Line2D:
    return Line2D([], [], color=colour, marker=marker, ls=line, label=name)


def _dots(axes: Axes, rows: pd.DataFrame, at: np.ndarray, colour: str, marker: str) -> None:
    """Estimates with their intervals, along the horizontal axis. One without any is hollow."""
    bounded = rows["low"].notna().to_numpy()
    ends = np.stack([np.c_[rows["low"], at], np.c_[rows["high"], at]], axis=1)
    axes.add_collection(LineCollection(list(ends[bounded]), colors=colour, lw=0.9))
    for chosen, fill in ((bounded, colour), (~bounded, "white")):
        if chosen.any():
            values = rows["value"].to_numpy()[chosen]
            axes.plot(values, at[chosen], marker, color=colour, mfc=fill, mew=0.7, clip_on=False)


def _span(rows: pd.DataFrame) -> tuple[float, float]:
    values = rows[["value", "low", "high"]].to_numpy()
    low, high = min(np.nanmin(values), 0), max(np.nanmax(values), 0)
    return low - 0.04 * (high - low) - 0.005, high + 0.04 * (high - low) + 0.005


def _by_task(
    labels: dict[str, str],
    styles: Styles,
    statistics: list[str],
    guess: str,
    rows: pd.DataFrame,
    note: str = "",
) -> Figure:
    series, tasks = _series(rows, styles), pd.Index(rows["task"].unique())
    names = [shortened(labels[task], 24) for task in tasks]
    left, width = max(map(text_width, names)) + 4, COLUMN if len(statistics) == 1 else PAGE
    height, bottom = max(len(tasks) * (2 * len(series) + 3), 20), _BOTTOM + (3 if note else 0)
    handles = [_key(*own[:3]) for own in series] + ([_key(guess, GREY, line=":")] if guess else [])
    figure, each = (
        _with_legend(width, bottom + height + 1, handles),
        (width - left) / len(statistics),
    )
    for panel, statistic in enumerate(statistics):
        axes = axes_at(figure, left + panel * each, bottom, each - 5, height)
        for number, (_, colour, marker, own) in enumerate(series):
            own = own[own["statistic"] == statistic]
            offset = (number - (len(series) - 1) / 2) / (len(series) + 1.5)
            _dots(axes, own, tasks.get_indexer(own["task"]) + offset, colour, marker)
        edges = np.arange(len(tasks) + 1) - 0.5
        axes.hlines(edges[1:-1], 0, 1, "#DDDDDD", lw=0.5, transform=axes.get_yaxis_transform())
        if guess:
            floors = rows.groupby("task", sort=False)["chance"].first()
            axes.vlines(floors, edges[:-1], edges[1:], GREY, ":")
            axes.set_xlim(0, 1)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        else:
            axes.axvline(0, color=GREY, ls=":")
            axes.set_xlim(_span(rows[rows["statistic"] == statistic]))
            axes.xaxis.set_major_locator(MaxNLocator(6, steps=_ROUND))
        axes.set_yticks(*(([], []) if panel else (range(len(tasks)), names)))
        axes.set(ylim=(edges[-1], edges[0]), xlabel=f"{NAMES[statistic]}\n{note}".strip())
    return figure


def _ranking(styles: Styles, who: str, rows: pd.DataFrame) -> Figure:
    names = [shortened(name, 30) for name in rows["observer"]]
    left, height = max(map(text_width, names)) + 4, 5 * len(rows)
    figure = blank(COLUMN, _BOTTOM + 3 + height + _TOP)
    axes = axes_at(figure, left, _BOTTOM + 3, COLUMN - left - 4, height)
    for number, (_, colour, marker, own) in enumerate(_series(rows, styles)):
        _dots(axes, own, np.array([number]), colour, marker)
    axes.axvline(0, color=GREY, ls=":")
    axes.set_yticks(range(len(rows)), names)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=_ROUND))
    axes.set(xlim=_span(rows), ylim=(len(rows) - 0.5, -0.5), xlabel=f"Bits per answer\nof {who}")
    return figure


def _curves(
    handles: list[Line2D], across: str, up: str, percent: bool = True
) -> tuple[Figure, Axes]:
    figure = _with_legend(COLUMN, _BOTTOM + 42 + _TOP, handles)
    axes = axes_at(figure, 15, _BOTTOM, COLUMN - 19, 42)
    axes.set(xlabel=shortened(across, 50), ylabel=shortened(up, 36))
    if percent:
        axes.set(ylim=(0, 1.02), yticks=np.linspace(0, 1, 5))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure, axes


def _sweeps(styles: Styles, label: str, rows: pd.DataFrame) -> Figure:
    series, ends = _series(rows, styles), [rows["sweep"].min(), rows["sweep"].max()]
    handles = [
        _key(name, colour, marker, "-" if len(own) > 1 else "--")
        for name, colour, marker, own in series
    ]
    figure, axes = _curves(handles, "Sweep", label)
    for (_, colour, marker, own), handle in zip(series, handles, strict=True):
        sweeps = own["sweep"].to_numpy(float) if len(own) > 1 else np.array(ends)
        value, low, high = (np.resize(own[c], len(sweeps)) for c in ("value", "low", "high"))
        style: dict[str, Any] = {"color": colour, "marker": marker, "ls": handle.get_linestyle()}
        axes.plot(sweeps, value, markevery=[-1], clip_on=False, **style)
        if len(own) > 1 or own["kind"].iloc[0] != "model":
            axes.fill_between(sweeps, low, high, color=colour, alpha=0.12, lw=0)
    axes.set_xlim(*ends)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=_ROUND, integer=True))
    return figure


def _latent(styles: Styles, label: str, rows: pd.DataFrame) -> Figure:
    series = _series(rows, styles)
    figure, axes = _curves([_key(*own[:3], "-") for own in series], rows["latent"].iloc[0], label)
    for number, (_, colour, marker, own) in enumerate(series):
        at = np.arange(len(own)) + 0.4 * (number - (len(series) - 1) / 2) / len(series)
        axes.vlines(at, own["low"].to_numpy(), own["high"].to_numpy(), colour, lw=0.6, alpha=0.6)
        axes.plot(at, own["value"].to_numpy(), marker=marker, color=colour, clip_on=False)
    parts = series[0][3]
    names = [
        _number(low) if low == high else f"{_number(low)} to\n{_number(high)}"
        for low, high in zip(parts["from"], parts["to"], strict=True)
    ]
    axes.set_xticks(range(len(parts)), names, fontsize=6, linespacing=1)
    axes.tick_params("x", length=2, pad=1.5)
    return figure


def _number(value: float) -> str:
    return re.sub(
        r"e\+?(-?)0",
        r"e\1",
        f"{value:.3g}" if 0.01 <= abs(value) < 1000 or not value else f"{value:.1e}",
    )


def _likelihood(rows: pd.DataFrame) -> Figure:
    blocks = list(zip(rows.groupby("block", sort=False), cycle(_COLOURS), cycle(_MARKERS)))
    handles = [_key(f"{name} clips", colour, marker, "-") for (name, _), colour, marker in blocks]
    figure, axes = _curves(
        handles, f"Sweep of {rows['observer'].iloc[0]}", "Mean exp(−distance)", False
    )
    for (_, own), colour, marker in blocks:
        axes.plot(own["sweep"], own["value"], color=colour, marker=marker, markevery=[-1])
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=_ROUND, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=_ROUND))
    return figure
