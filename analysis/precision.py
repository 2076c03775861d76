"""How a statistic's precision depends on a study's size.

An estimate's variance is about a / participants + b / clips + c / answers. The three constants come
from the bootstrap of a pilot's answers, or of made-up answers with an assumed accuracy and kappa.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import ndtri, stdtrit

from .answers import Answers
from .bootstrap import Weights, bootstrap, strata
from .estimates import kappa_freedom
from .statistics import Consistency, forced_choice_d_prime, mean_score
from .synthetic import population_with

LIKENESS = 0.5  # of a model's item effects to people's, when their accuracies are compared
_MADE_UP = 300, 1500  # people and clips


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


def _measure_noise(people: Answers, model: Answers | None, statistic: str) -> Noise:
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
    return _measure_noise(people, None if difference is None else model, statistic)


def pilot_noise(pilot: Answers, statistic: str, difference: float | None) -> Noise:
    if difference is None:
        return _measure_noise(pilot, None, statistic)
    options = pilot.options
    accuracy = float(np.clip(pilot.is_right.mean(), 1 / options + 0.02, 0.98))
    consistency = float(np.clip(Consistency(pilot).estimate, 0.01, 0.7))
    own = _measure_noise(pilot, None, statistic)
    return replace(
        assumed_noise(options, accuracy, consistency, statistic, difference), people=own.people
    )
