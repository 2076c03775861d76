"""The report's curves, drawn from the summary's numbers."""

import io
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

KIND_LABELS = {"human": "People", "simulated": "Simulated participants"}
# From Okabe and Ito's palette, which stays distinct under colour blindness.
_KIND_COLOURS = {"human": "#D55E00", "simulated": "#CC79A7"}
_MODEL_COLOURS = ("#0072B2", "#009E73", "#E69F00", "#56B4E9")


def accuracy_curve(task: dict[str, Any]) -> str:
    """Accuracy against sweeps, with the participants' level (the paper's Figure 6), as SVG."""
    figure, axes = _sweep_axes("Accuracy")
    for (name, model), colour in zip(task["models"].items(), cycle(_MODEL_COLOURS)):
        if len(model["accuracy_by_sweep"]) > 1:
            axes.plot(model["accuracy_by_sweep"], color=colour, label=name)
        else:
            axes.axhline(model["accuracy"], color=colour, label=name)
    for kind, colour in _KIND_COLOURS.items():
        if task[kind]["answers"]:
            axes.axhline(task[kind]["accuracy"], color=colour, ls="--", label=KIND_LABELS[kind])
            axes.axhspan(*task[kind]["accuracy_interval"], color=colour, alpha=0.15, lw=0)
    axes.axhline(task["majority"], color="#666666", ls=":", label="Commonest answer")
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(figure)


def likelihood_curve(curves: dict[str, list[float]]) -> str:
    """The mean likelihood against sweeps for each block's clips, as SVG."""
    figure, axes = _sweep_axes("Mean exp(−distance)")
    for (block, curve), colour in zip(curves.items(), cycle(_MODEL_COLOURS)):
        axes.plot(curve, color=colour, label=f"{block} clips")
    return _svg(figure)


def _sweep_axes(label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(4.2, 3), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="Sweep", ylabel=label)
    axes.margins(x=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _svg(figure: Figure) -> str:
    figure.legend(loc="outside upper center", ncols=2, frameon=False, fontsize=9)
    file = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "clonk"}):  # the same numbers give the same file
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Type")))
    return file.getvalue()
