"""A summary's numbers as data frames. The figures are drawn from these."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from .estimates import wilson
from .trials import KINDS

LABELS = {"human": "People", "simulated": "Simulated participants"}
_WHO = ["task", "observer", "kind"]
_VALUE = ["value", "low", "high"]


def observers(task: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """The name, kind and numbers of each group that has answered, and of each model."""
    yield from ((LABELS[kind], kind, task[kind]) for kind in KINDS if task[kind]["answers"])
    yield from ((name, "model", model) for name, model in task["models"].items())


def against(model: dict[str, Any], kind: str | None) -> dict[str, Any]:
    """Those of a model's numbers on a task that compare it with one kind of participant."""
    return (model["simulated"] or model) if kind == "simulated" else model


def shares(numbers: dict[str, Any]) -> list[list[float] | None]:
    """An observer's confusions as shares of each true class's answers, if it has any."""
    rows = zip(numbers["confusion"], numbers["answers_by_truth"], strict=True)
    return [[count / total for count in counts] if total else None for counts, total in rows]


def commonest_confusions(numbers: dict[str, Any]) -> list[tuple[int, int]]:
    """The rows and columns of an observer's largest counts off the diagonal."""
    counts = np.array(numbers["confusion"])
    np.fill_diagonal(counts, 0)
    largest = np.argsort(-counts, axis=None, kind="stable")[: min(np.count_nonzero(counts), 8)]
    return [divmod(int(cell), len(counts)) for cell in largest]


def scores(summary: dict[str, Any]) -> pd.DataFrame:
    """Every statistic that has an interval. `compared_with` is a kind of participant."""
    alone, rows = ("accuracy", "d_prime", "credit"), []
    for key, task in summary["tasks"].items():
        for name, kind, own in observers(task):
            parts = (
                [("human", own), ("simulated", own["simulated"])]
                if kind == "model"
                else [(kind, own)]
            )
            for group, numbers in parts:
                for statistic in _estimated(numbers or {}):
                    if statistic in alone or task[group]["answers"]:
                        with_whom = "" if statistic in alone else group
                        rows.append((key, name, kind, with_whom, *_row(numbers, statistic)))
    return pd.DataFrame(
        rows, columns=[*_WHO, "compared_with", "statistic", *_VALUE, "undefined"]
    ).astype(dict.fromkeys(_VALUE, float))


def ranking(summary: dict[str, Any]) -> pd.DataFrame:
    """Bits per answer: the ceiling, the models from best to worst, and the true answer."""
    ranked, kind, rows = summary["ranking"], summary["compared_with"], []
    if ranked:
        rows = [
            (f"Other {LABELS[kind].lower()}", kind, kind, *_row(ranked, "bits")),
            *((name, "model", kind, *_row(own, "bits")) for name, own in ranked["models"].items()),
            ("The true answer", "truth", kind, *_row(ranked, "bits_from_truth")),
        ]
    columns = ["observer", "kind", "compared_with", "statistic", *_VALUE, "undefined"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_VALUE, float))


def equivalence(summary: dict[str, Any]) -> pd.DataFrame:
    """Each model minus the participants, with the 90% interval that the verdict rests on."""
    rows = [
        (
            *(key, name, kind, statistic, against(model, kind)[f"{statistic}_gap"]),
            *(test["interval_90"] or (None, None)),
            *(summary["margin"], test["verdict"]),
        )
        for key, task in summary["tasks"].items()
        for name, model in task["models"].items()
        for kind in KINDS
        if task[kind]["answers"]
        for statistic, test in against(model, kind)["equivalence"].items()
    ]
    columns = ["task", "observer", "compared_with", "statistic", "gap", "low_90", "high_90"]
    return pd.DataFrame(rows, columns=[*columns, "margin", "verdict"])


def confusions(summary: dict[str, Any]) -> pd.DataFrame:
    """`share` is of a true class's answers, and `difference` a model's minus the participants'."""
    rows, group = [], summary["compared_with"]
    for key, task in summary["tasks"].items():
        options = task["options"]
        for name, kind, own in observers(task):
            gaps = against(own, group)["confusion_difference"] if kind == "model" else None
            for row, total in enumerate(own["answers_by_truth"]):
                for column, count in enumerate(own["confusion"][row] if total else ()):
                    gap = (gaps[row][column], group) if gaps and gaps[row] else (None, "")
                    cell = options[row], options[column], count, count / total
                    rows.append((key, name, kind, *cell, *gap))
    columns = [*_WHO, "truth", "response", "count", "share", "difference", "compared_with"]
    return pd.DataFrame(rows, columns=columns).astype({"difference": float})


def sweeps(summary: dict[str, Any]) -> pd.DataFrame:
    """Accuracy, and any partial credit, by sweep. An observer without sweeps has one row."""
    rows: list[tuple] = []
    for key, task in summary["tasks"].items():
        for name, kind, own in observers(task):
            for statistic in ("accuracy", "credit") if "credit" in own else ("accuracy",):
                if not own.get("sweeps"):
                    rows.append((key, name, kind, None, *_row(own, statistic)[:-1]))
                for sweep, value in zip(
                    own.get("sweeps", ()), own.get(f"{statistic}_by_sweep", ()), strict=True
                ):
                    bounds = (
                        wilson(value, own["items"]) if statistic == "accuracy" else (None, None)
                    )
                    rows.append((key, name, kind, sweep, statistic, value, *bounds))
    frame = pd.DataFrame(rows, columns=[*_WHO, "sweep", "statistic", *_VALUE])
    return frame.astype({"sweep": "Int64"} | dict.fromkeys(_VALUE, float))


def latents(summary: dict[str, Any]) -> pd.DataFrame:
    """Accuracy in each part of a latent's range."""
    rows = [
        (key, name, kind, latent["name"], *part, value, *(interval or (None, None)))
        for key, task in summary["tasks"].items()
        if (latent := task["latent"])
        for name, kind, own in observers(task)
        for *part, value, interval in zip(
            *(latent[column] for column in ("median", "low", "high", "items")),
            own["accuracy_by_latent"],
            own["accuracy_by_latent_interval"],
            strict=True,
        )
    ]
    columns = [*_WHO, "latent", "median", "from", "to", "items", *_VALUE]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_VALUE, float))


def likelihoods(summary: dict[str, Any]) -> pd.DataFrame:
    rows = [
        (name, block, sweep, value)
        for name, model in summary["models"].items()
        for block, curve in model.get("likelihood_by_sweep", {}).items()
        for sweep, value in enumerate(curve)
    ]
    return pd.DataFrame(rows, columns=["observer", "block", "sweep", "value"])


def disagreements(summary: dict[str, Any]) -> pd.DataFrame:
    """How each observer answered the items on which participants and models differ most."""
    group = summary["compared_with"]
    rows = [
        (key, name, kind, clip["item"], clip["truth"], response, share)
        for key, task in summary["tasks"].items()
        for clip in task["disagreements"]
        for name, kind, shares in (
            (LABELS[group], group, clip["participants"]),
            *((name, "model", shares) for name, shares in clip["models"].items()),
        )
        for response, share in shares.items()
    ]
    return pd.DataFrame(rows, columns=[*_WHO, "item", "truth", "response", "share"])


def excluded(summary: dict[str, Any]) -> pd.DataFrame:
    rows = [
        (name, kind, reason)
        for kind, group in summary["participants"].items()
        for name, reason in group["excluded"].items()
    ]
    return pd.DataFrame(rows, columns=["observer", "kind", "reason"])


FRAMES = (
    scores,
    ranking,
    equivalence,
    confusions,
    sweeps,
    latents,
    likelihoods,
    disagreements,
    excluded,
)


def _estimated(numbers: dict[str, Any]) -> list[str]:
    return [k for k in numbers if f"{k}_interval" in numbers and not isinstance(numbers[k], list)]


def _row(numbers: dict[str, Any], statistic: str) -> tuple:
    bounds = numbers[f"{statistic}_interval"] or (None, None)
    return statistic, numbers[statistic], *bounds, numbers["undefined"].get(statistic, "")
