"""How well a model predicts participants' answers to clips that it was not fitted to.

The score is information: the bits by which an answer is less surprising than under guessing.
Whatever is fitted is chosen anew for each clip, on all the other clips.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .answers import BLANK, Answers, in_order, places
from .bootstrap import Weights, bootstrap, resample, strata
from .estimates import Estimate, plain
from .statistics import mean_score

# The share of answers that are guesses. A model's one answer predicts little without some.
GUESS_RATES = np.array([0.005, 0.01, 0.025, *np.linspace(0.05, 1, 20)])
_PRIOR_WEIGHTS = 2.0 ** np.arange(-1, 9)  # in answers
_REFITS = 200


def with_guesses(probabilities: np.ndarray, rate: Any, options: int) -> np.ndarray:
    return (1 - rate) * probabilities + rate / options


def log_likelihoods(candidates: np.ndarray, rates: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """[candidates, rates, items], of `choices` under each of [candidates, items, options]."""
    item, option = np.nonzero(choices)
    chosen = with_guesses(candidates[:, None, item, option], rates[:, None], choices.shape[1])
    found = np.zeros((len(candidates), len(rates), len(choices)))
    heard, starts = np.unique(item, return_index=True)
    if len(heard):
        found[..., heard] = np.add.reduceat(np.log(chosen) * choices[item, option], starts, axis=2)
    return found


def best_without_each(likelihoods: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each item, the last axis, the indices at which the other items are likeliest."""
    flat = likelihoods.reshape(-1, likelihoods.shape[-1])
    # Rounding keeps a tie a tie, so that the item left out cannot break it.
    others = np.round(flat.sum(axis=1, keepdims=True) - flat, 6)
    return np.unravel_index(others.argmax(axis=0), likelihoods.shape[:-1])


class Bits(NamedTuple):
    each: np.ndarray  # of each answer; 0 for a blank
    unsteady: float = 0.0  # the variance of their sum that comes from fitting


@dataclass(frozen=True, eq=False)
class Prediction:
    probabilities: np.ndarray  # [items, options], each item's from a fit to the others
    bits: Bits
    candidate: int  # these two are from a fit to all the items
    guess_rate: float


def predict(candidates: np.ndarray, people: Answers, rates: np.ndarray = GUESS_RATES) -> Prediction:
    """Fit a guess rate, and the choice among [candidates, items, options], such as sweeps."""
    likelihoods = log_likelihoods(candidates, rates, people.choices)
    chosen, rate = best_without_each(likelihoods)
    held_out = candidates[chosen, np.arange(len(chosen))]
    held_out = with_guesses(held_out, rates[rate, None], people.options)
    totals = refits(likelihoods)
    best = totals[0].argmax()
    # The bootstrap holds the predictions fixed, and misses what fitting them again would gain.
    gains = (totals.max(axis=1) - totals[:, best]) / np.log(2)
    bits = Bits(_bits(held_out[people.item, people.response], people), np.mean(gains**2))
    candidate, best_rate = divmod(int(best), len(rates))
    return Prediction(held_out, bits, candidate, round(float(rates[best_rate]), 3))


def refits(likelihoods: np.ndarray, seed: int = 0) -> np.ndarray:
    """[1 + resamples, fits]: the sums over the items, and then over resamples of them."""
    items = likelihoods.shape[-1]
    weights = resample(0, np.zeros(items), _REFITS, np.random.default_rng(seed)).items
    return np.round(np.concatenate(weights) @ likelihoods.reshape(-1, items).T, 6)


def yardsticks(people: Answers) -> dict[str, Bits]:
    """The bits of each answer when predicted by the truth, and by the other participants too."""
    truth = predict(np.eye(people.options)[None, people.truths], people)
    prior = truth.probabilities[people.item, people.response]
    chosen = people.response != BLANK
    cells = 1 + (people.observer * len(people.truths) + people.item) * (people.options + 1)
    _, which, counts = np.unique(cells + people.response, return_inverse=True, return_counts=True)
    same = np.maximum(people.choices[people.item, people.response] - counts[which], 0)
    answered = people.total(chosen)
    others = answered.sum(axis=0)[people.item] - answered[people.observer, people.item]
    bits = np.array([_bits((same + w * prior) / (others + w), people) for w in _PRIOR_WEIGHTS])
    (best,) = best_without_each(
        np.array([np.bincount(people.item, row, len(people.truths)) for row in bits])
    )
    from_others = bits[best[people.item], np.arange(len(people))]
    return {"truth": truth.bits, "others": Bits(from_others, truth.bits.unsteady)}


def _bits(probabilities: np.ndarray, people: Answers) -> np.ndarray:
    return np.where(people.response == BLANK, 0, np.log2(probabilities * people.options))


def information(
    answers: pd.DataFrame, bits: dict[Any, Bits], resamples: int, seed: int = 0
) -> dict[Any, Estimate]:
    """The mean of each of `bits` over `answers`, which may be to several tasks.

    `answers` has the columns `observer`, `item` and the item's `stratum`, and no blanks.
    """
    if answers["item"].nunique() < 2:
        return dict.fromkeys(bits, Estimate(why="it takes answers to two items"))
    observer, item = (
        places(answers[c], in_order(answers[c].unique())) for c in ("observer", "item")
    )
    classes = answers["stratum"].groupby(item).first().to_numpy()
    table = Answers(0, classes, observer.max() + 1, observer, item, item)
    sums = {key: table.total(values.each) for key, values in bits.items()}

    def measure(weights: Weights) -> dict[Any, np.ndarray]:
        return {key: mean_score(total, table.given, weights) for key, total in sums.items()}

    draws = bootstrap(measure, table.observers, strata(classes), resamples, seed)
    return {
        key: plain(replace(found, unseen=bits[key].unsteady / len(answers) ** 2), "")
        for key, found in draws.items()
    }
