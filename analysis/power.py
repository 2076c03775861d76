"""How many participants and clips a study needs, and what they cost."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..experiment.database import open_database
from ..experiment.design import prepare
from ..experiment.study import Study, load_study
from ..stimuli.errors import InputError, unknown
from ..stimuli.parallel import Progress, silent
from .answers import Answers
from .precision import assumed_noise, pilot_noise
from .pricing import pricing
from .statistics import Consistency
from .study_trials import participant_trials, task_sheets

STATISTICS = {"accuracy": "accuracy", "error-consistency": "error consistency"}
ACCURACY, CONSISTENCY = 0.75, 0.2  # assumed without a pilot
PILOT = 10  # people on a task, from whom on their answers are used

_MOST_CLIPS, _MOST_PEOPLE, _FEWEST_PEOPLE = 2000, 5000, 10
_HEARINGS = 5  # of each clip, at least
_SHARED = 15  # clips that two people have in common, at least, for kappa


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    aim: str
    assumptions: list[str]
    present: pd.DataFrame  # what the study file gives, for each task
    designs: pd.DataFrame  # that reach the aim on every task, by the number of clips in each block
    currency: str

    def __repr__(self) -> str:
        formats: Any = {"reached": "{:.3f}".format, "cost": f"{{:,.0f}} {self.currency}".format}
        present, designs = (
            table.to_string(index=False, formatters=formats)
            for table in (self.present, self.designs)
        )
        advice = (
            f"No study of up to {_MOST_CLIPS:,} clips a block and {_MOST_PEOPLE:,} people "
            "reaches the aim."
            if self.designs.empty
            else f"Designs that reach the aim on every task, with the cheapest last:\n{designs}\n"
            "Set clips and per_participant in each block, and assignment.participants."
        )
        parts = f"Aim: {self.aim}.", f"The study as it is:\n{present}", advice
        return "\n\n".join([*parts, "\n".join(self.assumptions)])


def plan_study(
    study: Path | str,
    precision: float | None = None,
    difference: float | None = None,
    statistic: str = "accuracy",
    power: float = 0.8,
    accuracy: float | None = None,
    consistency: float | None = None,
    fee: float | None = None,
    progress: Progress = silent,
) -> Plan:
    """Designs that reach a `precision`, or show a `difference` between a model and people.

    The precision is the half-width of the 95% interval of people's `statistic`, by default 0.05.
    Giving `accuracy` or `consistency` overrides a pilot. `fee` is a share of the pay.
    """
    target = _target(precision, difference, statistic, power, fee)
    loaded, chance = load_study(study), 0.5 if difference is None else power
    settings = loaded.settings
    pilots = {} if accuracy is not None or consistency is not None else _pilots(loaded, progress)
    accuracy = ACCURACY if accuracy is None else accuracy
    consistency = CONSISTENCY if consistency is None else consistency
    tasks = {task.name: (name, task) for name, b in loaded.blocks.items() for task in b.tasks}
    noises = {
        name: pilot_noise(pilots[name], statistic, difference)
        if name in pilots
        else assumed_noise(len(task.options), accuracy, consistency, statistic, difference)
        for name, (_, task) in tasks.items()
    }
    groups = len(loaded.blocks) if settings.assignment.blocks == "between" else 1
    loads = {name: block.per_participant or block.clips for name, block in settings.blocks.items()}
    price, pay = pricing(loaded, fee)

    def margins(people: np.ndarray, clips: dict[str, int], each: dict[str, int]) -> np.ndarray:
        return np.array(
            [
                noises[name].margin(people, clips[b], each[b], chance)
                for name, (b, _) in tasks.items()
            ]
        )

    clips = {name: block.clips for name, block in settings.blocks.items()}
    enrolled = settings.assignment.participants or 50
    present = pd.DataFrame(
        {
            "task": list(tasks),
            "clips": [clips[block] for block, _ in tasks.values()],
            "participants": enrolled // groups,
            "reached": margins(np.array(max(enrolled // groups, 2)), clips, loads),
            "basis": [
                f"pilot of {pilots[t].observers}" if t in pilots else "assumed" for t in tasks
            ],
        }
    )
    rows = []
    for count in _clip_counts(max(clips.values())):
        least = math.ceil(math.sqrt(_SHARED * count)) if statistic != "accuracy" else 0
        each = {name: min(max(load, least), count) for name, load in loads.items()}
        fewest = max(math.ceil(_HEARINGS * count / min(each.values())), _FEWEST_PEOPLE)
        people = np.arange(min(fewest, _MOST_PEOPLE), _MOST_PEOPLE + 1)
        reached = margins(people, dict.fromkeys(clips, count), each).max(axis=0)
        if reached[-1] <= target:
            best = int(np.argmax(reached <= target))
            total = int(people[best]) * groups
            rows.append((count, max(each.values()), total, reached[best], *price(total, each)))
    columns = ["clips", "per_participant", "participants", "reached", "minutes", "cost"]
    designs = pd.DataFrame(rows, columns=columns)
    # Beyond the cheapest design, more clips buy nothing.
    designs = designs.iloc[: designs["cost"].argmin() + 1] if rows else designs
    assumptions = []
    if len(pilots) < len(tasks):
        assumptions.append(
            f"Without a pilot of {PILOT} people, they are assumed to be {accuracy:.0%} right, with "
            f"an error consistency of {consistency:g} (--accuracy, --consistency)."
        )
    if difference is not None:
        assumptions.append(
            "The model is assumed to share errors with people half as much as they do."
            if statistic == "accuracy"
            else "The model is assumed to be as accurate as people."
        )
    what = STATISTICS[statistic]
    aim = (
        f"people's {what} to within ±{target:g} (95% interval)"
        if difference is None
        else f"a difference of {target:g} in {what} between a model and people, "
        f"with {power:.0%} power at the 5% level"
    )
    return Plan(aim, [*assumptions, pay], present, designs, settings.recruit.currency)


def _target(
    precision: float | None,
    difference: float | None,
    statistic: str,
    power: float,
    fee: float | None,
) -> float:
    if statistic not in STATISTICS:
        raise unknown("statistic", statistic, STATISTICS)
    if precision is not None and difference is not None:
        raise InputError("give a precision or a difference, not both")
    target = next(value for value in (precision, difference, 0.05) if value is not None)
    for name, value, low, example in (
        ("precision" if difference is None else "difference", target, 0, "0.05 for five points"),
        ("power", power, 0.5 - 1e-9, "0.8"),
        ("fee", fee or 0.2, 0, "0.2 for 20%"),
    ):
        if not low < value < 1:
            raise InputError(
                f"the {name} must be between {low:.1g} and 1, as in {example}; it is {value:g}"
            )
    return target


def _pilots(study: Study, progress: Progress) -> dict[str, Answers]:
    """The answers to each task that enough people have taken. Simulated ones never count."""
    with open_database(study) as database:
        trials = participant_trials(database, study.settings)
        trials = trials[(trials["kind"] == "human") & (trials["excluded"] == "")]
        if trials["observer"].nunique() < PILOT:
            return {}
        design = prepare(study, database, progress)
    trials, pilots = trials[trials["design"] == design.id], {}
    for sheet in task_sheets(study.settings, design):
        answers = sheet.answers(trials[trials["task"] == sheet.name])
        if answers.observers >= PILOT and Consistency(answers).pairs:
            pilots[sheet.name] = answers.on(answers.answered > 0)
    return pilots


def _clip_counts(present: int) -> list[int]:
    steps = (24, 36, 52, 80, 120, 160, 200, 260, 320, 400, 500, 650, 800, 1000, 1400, _MOST_CLIPS)
    return sorted({present, *steps})
