"""Made-up answers with known properties, for planning a study and for checking intervals."""

import math
from dataclasses import dataclass

import numpy as np

from ..stimuli.errors import InputError
from .answers import Answers
from .statistics import Consistency, forced_choice_d_prime


@dataclass(frozen=True)
class Population:
    """Observers choose the option with most evidence. Its noise in one answer has unit variance."""

    options: int = 2
    signal: float = 1.5  # how much more evidence the true option has
    item_spread: float = 0.7  # SD of what an item adds to each option for everyone
    person_spread: float = 0.35  # SD of a person's signal
    class_spread: float = 0.0  # the same as `item_spread`, for all the items of a class
    model_signal: float = 1.5
    model_likeness: float = 1.0  # the correlation of the model's item effects with people's

    def study(
        self, people: int, items: int, rng: np.random.Generator, each: int | None = None
    ) -> tuple[Answers, Answers]:
        """The answers of people, who hear `each` of the items in turn, and of a model."""
        truths, each = np.arange(items) % self.options, each or items
        classes = np.random.default_rng(1).normal(0, self.class_spread, (self.options,) * 2)
        shared, own = rng.normal(0, self.item_spread, (2, items, self.options))

        def answers(effects: np.ndarray, signals: np.ndarray, each: int) -> Answers:
            observer = np.repeat(np.arange(len(signals)), each)
            item = np.arange(len(observer)) % items
            evidence = (effects + classes[truths])[item]
            evidence += rng.standard_normal(evidence.shape)
            evidence[np.arange(len(item)), truths[item]] += signals[observer]
            return Answers(self.options, truths, len(signals), observer, item, evidence.argmax(1))

        alike = self.model_likeness * shared + np.sqrt(1 - self.model_likeness**2) * own
        return (
            answers(shared, rng.normal(self.signal, self.person_spread, people), each),
            answers(alike, np.array([self.model_signal]), items),
        )


def population_with(options: int, accuracy: float, consistency: float) -> Population:
    """One whose people have about this accuracy and error consistency."""
    if not 1 / options < accuracy <= 0.98:
        raise InputError(
            f"the accuracy must be above chance, which is {1 / options:.2g}, and at most 0.98; "
            f"it is {accuracy:g}"
        )
    if not 0 <= consistency <= 0.7:
        raise InputError(f"the error consistency must be from 0 to 0.7, not {consistency:g}")

    def made(spread: float) -> Population:
        # With all the noise taken together, an accuracy fixes the signal.
        total = math.sqrt(1 + spread**2 + Population.person_spread**2 / 2)
        signal = forced_choice_d_prime(accuracy, options) * total
        return Population(options, signal, spread, model_signal=signal)

    def kappa(spread: float) -> float:
        people, _ = made(spread).study(16, 8000, np.random.default_rng(0))
        return Consistency(people).estimate

    spreads = (0, 0.3, 0.5, 0.7, 1, 1.4, 2, 3, 4.5)
    return made(
        float(np.interp(consistency, np.maximum.accumulate([*map(kappa, spreads)]), spreads))
    )
