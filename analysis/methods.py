"""The report's methods paragraph."""

from typing import Any

from .frames import LABELS
from .hearing import FOLDS
from .listeners import BASELINE, LISTENER
from .wording import counted, listed, the_models


def methods(summary: dict[str, Any]) -> str:
    """A paragraph for a paper."""
    parts = [*_participants(summary), _tasks(summary), *_models(summary)]
    stratified = [task["label"] for task in summary["tasks"].values() if task["stratified"]]
    within = ""
    if stratified:
        some = len(stratified) < len(summary["tasks"])
        within = f" (items within their true class{' for ' + listed(stratified) if some else ''})"
    parts.append(
        "A missing response was scored as wrong. For two options d′ is z(hits) − z(false alarms), "
        "and for more it is that of an unbiased choice, from the pooled answers. "
        "Error consistency is Cohen’s kappa on right and "
        "wrong (Geirhos et al., 2020), averaged over pairs of observers. Confusion and per-item "
        "correlations are Pearson’s, and their ceiling is the square root of the participants’ "
        "split-half reliability after the Spearman–Brown correction. The 95% intervals come from "
        f"{summary['resamples']:,} bootstrap resamples of participants and items{within}, "
        f"with seed {summary['bootstrap_seed']}, corrected for the excess variance of a two-way "
        "bootstrap."
    )
    if summary["models"] and summary["compared_with"]:
        parts.append(
            "Equivalence was tested by two one-sided tests at the 5% level with a margin of "
            f"{summary['margin']:g}, without correction for multiple comparisons. Models were "
            "ranked by the information that they give about single answers, with a guess rate and "
            "any number of sweeps fitted anew for each item on all the other items."
        )
    tools = [f"{name} {number}" for name, number in summary["versions"].items()]
    return " ".join([*parts, f"The analysis used {listed(tools)}."])


def _participants(summary: dict[str, Any]) -> list[str]:
    parts = []
    for kind, group in summary["participants"].items():
        one, many = ("person", "people") if kind == "human" else ("simulated participant", "")
        if group["observers"] or group["excluded"]:
            left = len(group["excluded"])
            parts.append(
                f"We analysed {counted(group['answers'], 'answer')} from "
                f"{counted(group['observers'], one, many)}"
                f"{f', after excluding data from {counted(left, one, many)}' if left else ''}."
            )
        if unfinished := group["observers"] - group.get("finished", group["observers"]):
            parts.append(f"Of those analysed, {unfinished} had not yet finished.")
    return parts + summary.get("procedure", [])


def _tasks(summary: dict[str, Any]) -> str:
    sizes = [
        (task["label"], counted(len(task["options"]), "option"), counted(task["items"], "item"))
        for task in summary["tasks"].values()
    ]
    if len(sizes) == 1:
        return "The forced-choice task had {1} and {2}.".format(*sizes[0])
    return f"The forced-choice tasks were {listed(['{} ({}, {})'.format(*s) for s in sizes])}."


def _models(summary: dict[str, Any]) -> list[str]:
    models = summary["models"]
    names = [
        f"{name} ({counted(own['sweeps'], 'sweep')})" if own.get("sweeps") else name
        for name, own in models.items()
        if "learned_from" not in own
    ]
    how = (
        "heard the test clips without their labels"
        if "scene" in summary
        else "answered the same items"
    )
    parts = [f"{the_models(names)} {how}."] if names else []
    if learned := models.get(BASELINE, {}).get("learned_from"):
        counts = sorted(set(learned.values()) - {0})
        sources = []
        if counts:
            span = f"{counts[0]} to {counts[-1]}" if counts[1:] else counts[0]
            sources.append(f"{span} other simulated clips for each task")
        if 0 in learned.values():
            sources.append(
                f"the true labels of the other recordings in {FOLDS}-fold cross-validation"
            )
        parts.append(
            "The baseline was a random forest on temporal, spectral and cepstral features, "
            f"trained on {' or '.join(sources)}."
        )
    if limits := models.get(LISTENER, {}).get("limits"):
        value = {name: limit["value"] for name, limit in limits.items()}
        parts.append(
            "The human-like listener was trained likewise. Its five limits were fitted to "
            f"the answers of the {LABELS[summary['compared_with']].lower()} by maximum likelihood "
            "on a grid, and it was scored on each clip with limits fitted to the other clips. "
            f"On all clips they were a bandwidth of {value['bandwidth_erb']} ERB, a window of "
            f"{value['window_ms']} ms, {value['noise_db']} dB of internal noise, "
            f"{counted(value['sweeps'], 'sweep')} and a lapse rate of {value['lapse_rate']:.0%}."
        )
    return parts
