"""The report's words: what to know first, and what was found."""

from typing import Any

from .frames import LABELS, against
from .wording import listed, the_models

_FEW_PEOPLE = 10


def cautions(summary: dict[str, Any]) -> list[str]:
    """What a reader must know before trusting the numbers."""
    human, simulated = summary["participants"]["human"], summary["participants"]["simulated"]
    notes = []
    if human["excluded"]:
        notes.append(
            f"People excluded, wholly or in part: {len(human['excluded'])}. "
            "No result below includes the excluded answers."
        )
    if not human["observers"] and human["excluded"]:
        notes.append("Nobody else has answered, so there are no human results.")
    elif not human["observers"]:
        notes.append("No person has answered yet, so there are no human results.")
    elif (fewest := min(t["human"]["observers"] for t in summary["tasks"].values())) < _FEW_PEOPLE:
        notes.append(
            f"Few people have answered: {human['observers']} in all, and {fewest} on the task "
            "with fewest. Treat the human results as preliminary."
        )
    if unfinished := human["observers"] - human.get("finished", human["observers"]):
        notes.append(f"People who have not finished: {unfinished}. Their answers so far count.")
    if simulated["observers"]:
        notes.append(
            f"Simulated participants ({simulated['observers']}) are a program. "
            "Their results are kept apart and say nothing about people."
        )
    notes += [
        f"Clips that {name} could not explain well: {len(model['poor_fits'])}. "
        "Its answers to them count."
        for name, model in summary["models"].items()
        if model.get("poor_fits")
    ]
    return notes


def findings(summary: dict[str, Any]) -> list[str]:
    kind, tasks = summary["compared_with"], summary["tasks"].values()
    found = [_task(task, kind, summary["margin"]) for task in tasks]
    return [sentences for sentences in (_ranking(summary), *found) if sentences]


def _ranking(summary: dict[str, Any]) -> str:
    ranking, tasks = summary["ranking"], summary["tasks"]
    if ranking is None:
        return ""
    who = LABELS[summary["compared_with"]].lower()
    (best, own), *others = ranking["models"].items()
    if own["bits_interval"] is None:
        return ""
    ranked = [tasks[key]["label"] for key in ranking["tasks"]]
    topic = "Overall" if len(ranked) == len(tasks) else f"Over {listed(ranked)}"
    if own["bits_interval"][0] <= 0:
        return f"{topic}: no model is shown to predict the answers of {who} better than guessing."
    text = (
        f"{topic}: {best} predicts the answers of {who}{' best' if others else ''}, with "
        f"{_value(own, 'bits')} bits of information about each answer to a held-out item."
    )
    close = [name for name, other in others if (other["bits_gap_interval"] or [0, 0])[1] >= 0]
    if close:
        text += f" Its lead over {listed(close)} is within the noise."
    elif others:
        text += " Its lead over every other model is beyond the noise."
    # A model that is merely right predicts people too, and that is no sign of erring as they do.
    beyond = (own["bits_beyond_truth_interval"] or [0])[0] > 0
    text += (
        f" It {'does' if beyond else 'is not shown to do'} better than the true answer alone, "
        f"which gives {_number(ranking['bits_from_truth'])}."
    )
    if ranking["bits"] is not None:
        text += f" The answers of the other {who} give {_number(ranking['bits'])}."
    return text


def _task(task: dict[str, Any], kind: str | None, margin: float) -> str:
    models = task["models"]
    floor = f"always giving the commonest answer scores {task['majority']:.0%}"
    if kind is None or not task[kind]["answers"]:
        scores = [f"{name} was right {_percent(own)}" for name, own in models.items()]
        return f"{task['label']}: {listed(scores)}; {floor}." if scores else ""
    group, who = task[kind], LABELS[kind].lower()
    parts = [f"{task['label']}: {who} were right {_percent(group)}; {floor}."]
    if "credit" in group:
        parts.append(
            f"With partial credit they scored {group['credit']:.0%}, "
            f"and guessing scores {task['credit_chance']:.0%}."
        )
    compared = {name: against(own, kind) for name, own in models.items()}
    for verdict, words in (
        ("above", "more accurate"),
        ("below", "less accurate"),
        ("equivalent", f"as accurate, to within {100 * margin:g} points"),
        ("undecided", "not shown either to differ from them or to match them"),
    ):
        names = [
            f"{name} ({models[name]['accuracy']:.0%})"
            for name, own in compared.items()
            if own["equivalence"]["accuracy"]["verdict"] == verdict
        ]
        if names:
            parts.append(f"{the_models(names)} {'were' if names[1:] else 'was'} {words}.")
    return " ".join(parts + _errors(group, who, compared))


def _errors(group: dict[str, Any], who: str, models: dict[str, dict[str, Any]]) -> list[str]:
    key, parts = "error_consistency", []
    if group[key] is not None:
        parts.append(f"Among {who}, error consistency was {_value(group, key)}.")
    sharing = {name: own for name, own in models.items() if (own[f"{key}_interval"] or [0])[0] > 0}
    if not sharing:
        return [*parts, "No model is shown to share their errors."] if models else parts
    name = max(sharing, key=lambda name: sharing[name][key])
    level = {
        "below": ", which is less than they share with each other",
        "above": ", which is more than they share with each other",
        "equivalent": ", which is as much as they share with each other",
    }.get(sharing[name]["equivalence"][key]["verdict"], "")
    return [
        *parts,
        f"Their errors were most like {name}’s, at {_value(sharing[name], key)}{level}.",
    ]


def _percent(numbers: dict[str, Any]) -> str:
    low, high = numbers["accuracy_interval"]
    return f"{numbers['accuracy']:.0%} of the time ({low:.0%} to {high:.0%})"


def _value(numbers: dict[str, Any], key: str) -> str:
    bounds = numbers[f"{key}_interval"]
    return _number(numbers[key]) + (" ({} to {})".format(*map(_number, bounds)) if bounds else "")


def _number(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")
