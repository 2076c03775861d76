"""How many participants and clips a study needs, and what they cost.

An estimate's variance is about a / participants + b / clips + c / answers. The three constants come
from the bootstrap of a pilot's answers, or of made-up answers with an assumed accuracy and kappa.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ..experiment.database import open_database
from ..experiment.design import prepare
from ..experiment.study import Study, load_study
from ..stimuli.errors import InputError, unknown
from ..stimuli.parallel import Progress, silent
from .answers import Answers
from .bootstrap import Weights, bootstrap, strata
from .estimates import kappa_freedom
from .statistics import Consistency, forced_choice_d_prime, mean_score
from .study_trials import participant_trials, task_sheets
from .synthetic import population_with

STATISTICS = {"accuracy": "accuracy", "error-consistency": "error consistency"}
ACCURACY, CONSISTENCY = 0.75, 0.2  # assumed without a pilot
LIKENESS = 0.5  # of a model's item effects to people's, when their accuracies are compared
PILOT = 10  # people on a task, from whom on their answers are used

_MOST_CLIPS, _MOST_PEOPLE, _FEWEST_PEOPLE = 2000, 5000, 10
_HEARINGS = 5  # of each clip, at least
_SHARED = 15  # clips that two people have in common, at least, for kappa
_MADE_UP = 300, 1500  # people and clips
_HOURLY = Decimal(12)  # where the study file sets no reward
_FEES = {"mturk": 0.2, "prolific": 1 / 3}


@dataclass(frozen=True)
class Noise:
    """The constants of a statistic's variance."""

    people: float
    clips: float
    answers: float
    pairs: float = 0  # kappa among people also has the noise of each pair
    error_rate: float | None = None  # for kappa

    def margin(self, people: np.ndarray, clips: int, each: int, power: float = 0.5) -> np.ndarray:
        """The difference from zero that a 95% interval shows with this power.

        At a power of one half that is the interval's half-width. A person hears `each` clips.
        """
        of_people = self.people / people
        rest = self.clips / clips + self.answers / (people * each)
        rest += self.pairs * 2 * clips / (people * (people - 1) * each**2)
        freedom = (of_people + rest) ** 2 / (of_people**2 / (people - 1) + rest**2 / (clips - 1))
        if self.error_rate is not None:
            from_clips = self.clips / clips / (of_people + rest)
            freedom = kappa_freedom(freedom, from_clips, self.error_rate * clips)
        return (stdtrit(freedom, 0.975) + ndtri(power)) * np.sqrt(of_people + rest)


def measure_noise(people: Answers, model: Answers | None, statistic: str) -> Noise:
    """Of the people's statistic, or with a `model` that of its difference from theirs."""
    if statistic == "accuracy":

        def measure(weights: Weights) -> np.ndarray:
            own = mean_score(model.right, model.given, weights.fixing_observer()) if model else 0
            return own - mean_score(people.right, people.given, weights)

    else:
        among, with_model = Consistency(people), Consistency(people, model) if model else None

        def measure(weights: Weights) -> np.ndarray:
            return (with_model(weights) if with_model else 0) - among(weights)

    classes = strata(people.truths)
    spread = bootstrap(lambda w: {0: measure(w)}, people.observers, classes, 1000)[0].spread
    noise = Noise(
        spread.people * people.observers, spread.items * len(classes), spread.answers * len(people)
    )
    accuracy = float(people.is_right.mean())
    if statistic == "accuracy":
        return noise
    # What is left of a pair's variance once the clips' and each person's parts are taken out.
    pairs = (1 - min(max(among.estimate, 0), 0.9)) ** 2
    counted = pairs * len(classes) * people.observers**2 / len(people) / max(among.width, 1)
    answers = max(noise.answers - counted, 0)
    return replace(noise, answers=answers, pairs=pairs, error_rate=min(accuracy, 1 - accuracy))


@cache
def assumed_noise(
    options: int, accuracy: float, consistency: float, statistic: str, difference: float | None
) -> Noise:
    """Of people's statistic, or of a model's `difference` from it, in the noisier direction."""
    population = population_with(options, accuracy, consistency)
    if difference is not None and statistic == "accuracy":
        own = np.clip(accuracy + math.copysign(difference, 0.5 - accuracy), 0.01, 0.99)
        ratio = forced_choice_d_prime(own, options) / forced_choice_d_prime(accuracy, options)
        signal = population.signal * ratio
        population = replace(population, model_signal=signal, model_likeness=LIKENESS)
    elif difference is not None:
        likeness = 1 - difference / max(consistency, difference)
        population = replace(population, model_likeness=likeness)
    people, model = population.study(*_MADE_UP, np.random.default_rng(0))
    return measure_noise(people, None if difference is None else model, statistic)


@dataclass(frozen=True, eq=False)
class Plan:
    aim: str
    assumptions: list[str]
    present: pd.DataFrame  # what the study file gives, for each task
    designs: pd.DataFrame  # that reach the aim on every task, by the number of clips in each block
    currency: str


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
        name: _pilot_noise(pilots[name], statistic, difference)
        if name in pilots
        else assumed_noise(len(task.options), accuracy, consistency, statistic, difference)
        for name, (_, task) in tasks.items()
    }
    groups = len(loaded.blocks) if settings.assignment.blocks == "between" else 1
    loads = {name: block.per_participant or block.clips for name, block in settings.blocks.items()}
    price, pay = _pricing(loaded, fee)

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


def _pilot_noise(pilot: Answers, statistic: str, difference: float | None) -> Noise:
    if difference is None:
        return measure_noise(pilot, None, statistic)
    options = pilot.options
    accuracy = float(np.clip(pilot.is_right.mean(), 1 / options + 0.02, 0.98))
    consistency = float(np.clip(Consistency(pilot).estimate, 0.01, 0.7))
    own = measure_noise(pilot, None, statistic)
    return replace(
        assumed_noise(options, accuracy, consistency, statistic, difference), people=own.people
    )


def _clip_counts(present: int) -> list[int]:
    steps = (24, 36, 52, 80, 120, 160, 200, 260, 320, 400, 500, 650, 800, 1000, 1400, _MOST_CLIPS)
    return sorted({present, *steps})


def _pricing(
    study: Study, fee: float | None
) -> tuple[Callable[[int, dict[str, int]], tuple[int, float]], str]:
    """The minutes and the cost of so many people who hear so many clips; and how, in words."""
    settings, recruit = study.settings, study.settings.recruit
    share = _FEES.get(recruit.service, 0) if fee is None else fee
    hourly = recruit.reward * 60 / study.minutes() or _HOURLY

    def estimated(each: dict[str, int]) -> int:
        blocks = {
            name: block.model_copy(
                update={"per_participant": each.get(name, block.per_participant)}
            )
            for name, block in settings.blocks.items()
        }
        unset = recruit.model_copy(update={"minutes": None})
        return replace(
            study, settings=settings.model_copy(update={"blocks": blocks, "recruit": unset})
        ).minutes()

    def price(people: int, each: dict[str, int]) -> tuple[int, float]:
        minutes = round(study.minutes() * estimated(each) / estimated({}))
        answers = [len(block.tasks) * each[name] for name, block in study.blocks.items()]
        most = max(answers) if settings.assignment.blocks == "between" else sum(answers)
        pay = hourly * minutes / 60 + recruit.bonus + recruit.bonus_per_correct * most
        return minutes, round(float(people * pay) * (1 + share), 2)

    source = "from recruit.reward" if recruit.reward else "assumed, as recruit.reward is not set"
    return price, (
        f"Pay is {hourly:.2f} {recruit.currency} an hour ({source}), with any bonus in full and "
        f"{share:.0%} in fees (--fee). Excluded people are paid too, so allow for more."
    )
