"""How well each observer did on a task, and how closely each model agrees with participants."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from .answers import BLANK, Answers
from .bootstrap import Draws, Weights, bootstrap, strata
from .estimates import Estimate, correlation, difference, group_kappa, proportion
from .statistics import (
    Confusions,
    Consistency,
    confused_cells,
    forced_choice_d_prime,
    halves,
    item_accuracy,
    item_correlation,
    mean_of_defined,
    mean_score,
    noise_ceiling,
)

AGREEMENTS = ("error_consistency", "confusion_correlation", "item_correlation")
_FEWEST_ERRORS = 5  # below which the intervals of agreement cannot be trusted
_FEWEST_ITEMS = 10


@dataclass(frozen=True, eq=False)
class Performance:
    """Accuracy and its relatives, for a group or a model."""

    answers: Answers
    bins: np.ndarray | None = None  # [items]: which part of the latent's range, from 0
    credits: np.ndarray | None = None  # [truths, responses], with a last column for no answer

    @cached_property
    def _scores(self) -> dict[Any, tuple[np.ndarray, np.ndarray]]:
        """For each mean: a score for every answer, and which items it is over."""
        answers, every = self.answers, np.ones(len(self.answers.truths), bool)
        scores: dict[Any, tuple[np.ndarray, np.ndarray]] = {"accuracy": (answers.is_right, every)}
        if self.credits is not None:
            scores["credit"] = self.credits[answers.truth, answers.response], every
        for option in range(2) if answers.options == 2 else ():
            scores["class", option] = answers.is_right, answers.truths == option
        for part in () if self.bins is None else np.unique(self.bins[self.bins >= 0]):
            scores["bin", part] = answers.is_right, self.bins == part
        return scores

    @cached_property
    def _sums(self) -> dict[Any, tuple[np.ndarray, np.ndarray]]:
        return {
            key: (self.answers.total(scores)[:, items], self.answers.given[:, items])
            for key, (scores, items) in self._scores.items()
        }

    def __call__(self, weights: Weights) -> dict[Any, np.ndarray]:
        weights = weights.fixing_observer() if self.answers.observers == 1 else weights
        return {
            key: mean_score(*self._sums[key], weights.of_items(items))
            for key, (_, items) in self._scores.items()
        }

    def estimates(self, draws: dict[Any, Draws]) -> dict[Any, Estimate]:
        answers = self.answers
        independent = answers.observers == 1 and answers.given.max() == 1
        found = {
            key: proportion(
                draws[key].of_items(items), scores[items[answers.item]].astype(float), independent
            )
            for key, (scores, items) in self._scores.items()
        }
        return found | {"d_prime": self._d_prime(found)}

    def _d_prime(self, found: dict[Any, Estimate]) -> Estimate:
        answers = self.answers
        if answers.options < 2 or len(np.unique(answers.truth)) < 2:
            return Estimate(why="all the items that were answered are of one class")
        if answers.options > 2:
            scale = partial(forced_choice_d_prime, options=answers.options)
            return _on_scale(found["accuracy"], scale, answers.answered)
        hits, rejections = (
            _on_scale(found["class", option], ndtri, answers.answered[answers.truths == option])
            for option in range(2)
        )
        return difference(hits, rejections.negated())


def _on_scale(rate: Estimate, scale: Callable[[float], float], answered: np.ndarray) -> Estimate:
    """A rate of 0 or 1 is moved in by half an answer, as is usual for d′."""
    edge = 0.5 / answered.sum()
    if rate.value in (0, 1):
        why = "a rate is 0 or 1, so d′ has no bound; the value counts half an answer the other way"
        return Estimate(scale(abs(rate.value - edge)), why=why)
    return rate.mapped(scale)


class Agreement:
    """The agreement of participants among themselves, and of each model with them.

    Everyone's answers must be to the same items, each of which some participant has answered.
    """

    def __init__(self, people: Answers, models: dict[str, Answers]) -> None:
        self.people, self.models = people, models
        cells = confused_cells([people, *models.values()])
        # The participants' own statistics are under the name None.
        self._confusions: dict[str | None, Confusions] = {None: Confusions(people, cells)}
        self._kappas: dict[str | None, Consistency] = {None: Consistency(people)}
        for name, model in models.items():
            self._confusions[name] = Confusions(model, cells)
            self._kappas[name] = Consistency(people, model)
        self.width = max(
            max(self._kappas[n].width, own.width) for n, own in self._confusions.items()
        )

    def __call__(self, weights: Weights) -> dict[Any, np.ndarray]:
        fixed, splits = weights.fixing_observer(), halves(weights)
        rates, confusions = partial(item_accuracy, self.people), self._confusions[None]
        draws = {(name, "kappa"): kappa(weights) for name, kappa in self._kappas.items()}
        draws[None, "items"] = mean_of_defined(
            [item_correlation(rates(a), rates(b), weights) for a, b in splits]
        )
        whole = rates(weights)
        for name, model in self.models.items():
            draws[name, "items"] = item_correlation(whole, item_accuracy(model, fixed), weights)
        if self.people.options > 2:
            draws[None, "confusions"] = mean_of_defined(
                [confusions.correlation(confusions(a), confusions(b)) for a, b in splits]
            )
            shares = confusions(weights)
            for name in self.models:
                own = self._confusions[name](fixed)
                draws[name, "confusions"] = confusions.correlation(shares, own)
        return draws

    def ceilings(self, draws: dict[Any, Draws]) -> dict[str, Estimate]:
        """Kappa among participants, and the highest correlations that their noise allows."""
        people = self.people
        if people.observers < 2:
            return dict.fromkeys(AGREEMENTS, Estimate(why="it takes two participants"))
        kappa = group_kappa(
            draws[None, "kappa"],
            "no two participants share two items without both being always right or always wrong",
            _errors(people),
            (people.given > 0).sum(axis=0).mean(),
        )
        found = {"error_consistency": kappa, "confusion_correlation": _TWO_OPTIONS}
        for name, key in (("item_correlation", "items"), ("confusion_correlation", "confusions")):
            if (None, key) in draws:
                why = f"half of the participants show no differences between {key}"
                half = correlation(draws[None, key], why)
                found[name] = (
                    half.mapped(noise_ceiling)
                    if half.value is None or half.value > 0
                    else Estimate(why=f"halves of the participants do not agree on the {key}")
                )
        return {name: found[name].without_interval(self._too_little()) for name in AGREEMENTS}

    def of_model(self, name: str, draws: dict[Any, Draws]) -> dict[str, Estimate]:
        model = self.models[name]
        constant = {1: "the model is always right", 0: "the model is never right"}
        flat = constant.get(model.is_right.mean(), "")
        freedom = _errors(model) - 1
        kappa = correlation(
            draws[name, "kappa"],
            f"{flat}, as is every participant" if flat else "no participant answered two items",
            freedom,
        )
        items = correlation(
            draws[name, "items"], flat or "accuracy is the same on every item", freedom
        )
        confusions = _TWO_OPTIONS
        if model.options > 2:
            who = (
                "the participants"
                if (model.response != BLANK)[~model.is_right].any()
                else "the model"
            )
            confusions = correlation(
                draws[name, "confusions"],
                f"{who} confused no pair of options more than another",
                min(freedom, model.options * (model.options - 1) - 1),
            )
        why = self._too_little()
        if _errors(model) < _FEWEST_ERRORS:
            rarer = "errors" if model.is_right.mean() > 0.5 else "right answers"
            why = f"the model has fewer than {_FEWEST_ERRORS} {rarer}"
        found = dict(zip(AGREEMENTS, (kappa, confusions, items), strict=True))
        return {key: estimate.without_interval(why) for key, estimate in found.items()}

    def _too_little(self) -> str:
        if len(self.people.truths) < _FEWEST_ITEMS:
            return f"there are fewer than {_FEWEST_ITEMS} items"
        if min(self.people.is_right.sum(), (~self.people.is_right).sum()) < _FEWEST_ERRORS:
            return "the participants are nearly always right, or nearly always wrong"
        return ""


_TWO_OPTIONS = Estimate(why="two options give only two kinds of confusion")


def _errors(answers: Answers) -> float:
    """How many items one observer gets wrong, or right if fewer. Agreement rests on these."""
    accuracy = answers.is_right.mean()
    return round(min(accuracy, 1 - accuracy) * np.count_nonzero(answers.answered), 6)


def compare(
    people: Answers,
    models: dict[str, Answers],
    resamples: int,
    seed: int = 0,
    bins: np.ndarray | None = None,
    credits: np.ndarray | None = None,
) -> tuple[dict[Any, Estimate], dict[str, dict[str, Estimate]]]:
    """The participants' estimates, and each model's against them, on the items they answered.

    A `_gap` is the model's value minus the participants' or their ceiling.
    """
    heard = people.answered > 0
    people, models = people.on(heard), {name: model.on(heard) for name, model in models.items()}
    agreement = Agreement(people, models)
    performances: dict[str | None, Performance] = {
        name: Performance(model, None, credits) for name, model in models.items()
    }
    performances[None] = Performance(people, None if bins is None else bins[heard], credits)

    def measure(weights: Weights) -> dict[Any, np.ndarray]:
        return agreement(weights) | {
            (name, key): draws
            for name, performance in performances.items()
            for key, draws in performance(weights).items()
        }

    draws = bootstrap(
        measure, people.observers, strata(people.truths), resamples, seed, agreement.width
    )
    done = {
        name: performance.estimates({key: d for (who, key), d in draws.items() if who == name})
        for name, performance in performances.items()
    }
    group = done[None] | agreement.ceilings(draws)
    compared = {}
    for name in models:
        own = agreement.of_model(name, draws)
        both = done[name] | own
        gaps = [key for key in ("accuracy", "credit", *AGREEMENTS) if key in both]
        compared[name] = own | {f"{key}_gap": difference(both[key], group[key]) for key in gaps}
    return group, compared


def perform(
    model: Answers,
    resamples: int,
    seed: int = 0,
    bins: np.ndarray | None = None,
    credits: np.ndarray | None = None,
) -> dict[Any, Estimate]:
    """A model's estimates on all the items that it answered."""
    performance = Performance(model, bins, credits)
    return performance.estimates(bootstrap(performance, 1, strata(model.truths), resamples, seed))
