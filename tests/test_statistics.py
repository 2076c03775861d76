"""Statistics against other libraries, closed forms, and slow and obvious versions."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from clonk.analysis.answers import Answers, answers_in
from clonk.analysis.bootstrap import Weights, bootstrap
from clonk.analysis.estimates import Estimate, difference, equivalence, wilson
from clonk.analysis.prediction import GUESS_RATES, predict, yardsticks
from clonk.analysis.scores import compare, perform
from clonk.analysis.statistics import Consistency, forced_choice_d_prime, mean_score
from clonk.analysis.synthetic import Population


def answers(responses, truths, options=2):
    """From [observers, items], with NaN for an item not given."""
    responses = np.array(responses, float)
    observer, item = np.nonzero(~np.isnan(responses))
    chosen = responses[observer, item].astype(int)
    return Answers(options, np.array(truths), len(responses), observer, item, chosen)


def scored(right):
    return answers(right, np.ones(np.shape(right)[1], int))


def mean_kappa(pairs):
    kappas = []
    for a, b in pairs:
        shared = ~np.isnan(a + b)
        if shared.sum() > 1 and len({*a[shared], *b[shared]}) > 1:
            kappas.append(cohen_kappa_score(a[shared], b[shared]))
    return pytest.approx(np.mean(kappas) if kappas else np.nan, nan_ok=True)


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 12), st.floats(0.3, 1))
def test_error_consistency_is_the_mean_of_scikit_learns_kappa(seed, people, items, rate):
    rng = np.random.default_rng(seed)
    right = np.where(rng.random((people, items)) < 0.2, np.nan, rng.random((people, items)) < rate)
    model = (rng.random((1, items)) < rate) * 1.0
    assert Consistency(scored(right)).estimate == mean_kappa(combinations(right, 2))
    assert Consistency(scored(right), scored(model)).estimate == mean_kappa(product(model, right))


def test_kappa_keeps_its_sign_and_is_undefined_for_two_perfect_observers():
    assert Consistency(scored([[1, 0], [0, 1]])).estimate == -1
    found = compare(scored(np.ones((2, 12))), {}, 100)[0]["error_consistency"]
    assert found.value is None
    assert "always right" in found.why


def test_a_resample_is_scored_as_its_copies_would_be_but_nobody_meets_their_own():
    right = (np.random.default_rng(1).random((4, 30)) < 0.6) * 1.0
    people, items = [0, 0, 1, 3], np.random.default_rng(2).integers(30, size=30)
    counts = [np.bincount(d, minlength=n)[None] * 1.0 for d, n in ((people, 4), (items, 30))]
    weights = Weights((np.ones((1, 4)), counts[0]), (np.ones((1, 30)), counts[1]))
    pairs = [right[[a, b]][:, items] for a, b in combinations(people, 2) if a != b]
    assert Consistency(scored(right))(weights)[1, 1, 0] == mean_kappa(pairs)


def test_kappa_of_a_crowd_is_over_every_pair_and_resampling_some_gives_their_spread():
    people, _ = Population().study(700, 40, np.random.default_rng(0))
    rates = people.right.mean(axis=1)
    observed = (people.right @ people.right.T + (1 - people.right) @ (1 - people.right).T) / 40
    expected = np.outer(rates, rates) + np.outer(1 - rates, 1 - rates)
    pairs = np.triu(expected < 1, 1)
    kappa = Consistency(people)
    assert kappa.estimate == pytest.approx(
        np.mean((observed - expected)[pairs] / (1 - expected)[pairs])
    )
    assert kappa.width < kappa.pairs == pairs.sum()
    draws = bootstrap(lambda w: {0: kappa(w)}, 700, np.zeros(40), 200)[0]
    rng = np.random.default_rng(1)
    again = [Consistency(Population().study(150, 40, rng)[0]).estimate for _ in range(100)]
    assert draws.spread.variance**0.5 == pytest.approx(np.std(again), rel=0.3)


def test_answers_are_joined_on_the_item_and_no_answer_is_wrong():
    trials = pd.DataFrame({"observer": [*"baa"], "item": [*"xyx"], "response": ["high", "", "low"]})
    found = answers_in(trials, pd.Series("low", [*"xy"]), ["low", "high"])
    assert (found.right.tolist(), found.given.tolist()) == ([[1, 0], [0, 0]], [[1, 1], [1, 0]])
    assert (found.confusion.tolist(), found.by_truth.tolist()) == ([[1, 1], [0, 0]], [3, 0])


@pytest.mark.parametrize(("people", "hits"), [(1, 0), (1, 31), (1, 52), (3, 52)])
def test_a_lone_or_perfect_observer_gets_wilsons_interval(people, hits):
    exact = stats.binomtest(hits * people, 52 * people).proportion_ci(method="wilson")
    found = compare(scored([np.arange(52) < hits] * people), {}, 100)[0]["accuracy"]
    assert found.interval() == pytest.approx(list(exact), abs=1e-6)


def test_the_bootstraps_variance_is_that_of_a_two_way_analysis_of_variance():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 0.3, (12, 1)) + rng.normal(0, 0.4, 20) + rng.normal(0, 1, (12, 20))
    rest = scores - scores.mean(axis=0) - scores.mean(axis=1, keepdims=True) + scores.mean()
    exact = scores.mean(axis=1).var(ddof=1) / 12 + scores.mean(axis=0).var(ddof=1) / 20
    exact -= (rest**2).sum() / (11 * 19) / 240
    ones = np.ones_like(scores)
    draws = bootstrap(lambda w: {0: mean_score(scores, ones, w)}, 12, np.zeros(20), 20_000)[0]
    assert draws.spread.variance == pytest.approx(exact, rel=0.03)
    assert draws.values[1, 1].var() > 1.2 * exact


def test_intervals_cover_when_people_and_items_both_vary():
    population, rng = Population(model_likeness=0.6), np.random.default_rng(2000)
    large = [population.study(30, 2000, rng) for _ in range(20)]
    truths = (
        np.mean([people.is_right.mean() for people, _ in large]),
        np.mean([Consistency(people).estimate for people, _ in large]),
        np.mean([Consistency(people, model).estimate for people, model in large]),
    )
    covered = np.zeros(3)
    for study in range(200):
        people, model = population.study(12, 52, rng)
        group, models = compare(people, {"m": model}, 100, study)
        found = group["accuracy"], group["error_consistency"], models["m"]["error_consistency"]
        bounds = np.array([estimate.interval() or (-1, 1) for estimate in found])
        covered += (bounds[:, 0] < truths) & (truths < bounds[:, 1])
    assert all(180 <= count <= 198 for count in covered)


def test_d_prime_of_yes_and_no_is_the_distance_between_the_two_rates():
    model = answers([[0] * 16 + [1] * 4 + [0] * 6 + [1] * 24], [0] * 20 + [1] * 30)
    assert perform(model, 100)["d_prime"].value == pytest.approx(2 * stats.norm.ppf(0.8))
    perfect = perform(answers([[0] * 10 + [1] * 10], [0] * 10 + [1] * 10), 100)["d_prime"]
    assert (perfect.value, perfect.interval()) == (pytest.approx(2 * stats.norm.ppf(0.95)), None)
    assert "no bound" in perfect.why


def test_d_prime_of_more_options_is_the_signal_that_gives_the_accuracy():
    assert forced_choice_d_prime(0.9, 2) == pytest.approx(2**0.5 * stats.norm.ppf(0.9), abs=1e-4)
    assert forced_choice_d_prime(0.25, 4) == pytest.approx(0, abs=1e-4)
    people, _ = Population(8, 1.5, 0, 0).study(1, 40_000, np.random.default_rng(0))
    assert forced_choice_d_prime(people.is_right.mean(), 8) == pytest.approx(1.5, abs=0.03)


def test_correlations_are_scipys_and_confusions_scikit_learns():
    people, model = Population(5, class_spread=0.4).study(14, 43, np.random.default_rng(0), 30)
    found = compare(people, {"m": model}, 100)[1]["m"]
    rates = pd.Series(people.is_right).groupby(people.item).mean()
    assert found["item_correlation"].value == pytest.approx(
        stats.pearsonr(rates, model.is_right)[0]
    )
    assert np.array_equal(people.confusion, confusion_matrix(people.truth, people.response))
    shares = [
        confusion_matrix(a.truth, a.response, normalize="true")[~np.eye(5, dtype=bool)]
        for a in (people, model)
    ]
    assert found["confusion_correlation"].value == pytest.approx(stats.pearsonr(*shares)[0])


def test_the_ceiling_is_what_a_model_that_knew_each_items_difficulty_would_reach():
    rng = np.random.default_rng(0)
    difficulty = rng.beta(4, 2, 3000)
    right = rng.random((8, 3000)) < difficulty
    ceiling = compare(scored(right), {}, 100)[0]["item_correlation"].value
    assert ceiling == pytest.approx(stats.pearsonr(difficulty, right.mean(axis=0))[0], abs=0.02)


def test_a_difference_of_independent_shares_has_newcombes_interval():
    """His example of 56/70 against 48/80 (Statistics in Medicine 17, 1998)."""
    a, b = (
        Estimate(k / n, lambda q, k=k, n=n: wilson(k / n, n, q)) for k, n in ((56, 70), (48, 80))
    )
    assert difference(a, b).interval() == pytest.approx([0.0524, 0.3339], abs=1e-4)


@pytest.mark.parametrize(
    ("gap", "error", "verdict"),
    [
        (0.01, 0.05, "equivalent"),
        (0.01, 0.06, "undecided"),
        (0.2, 0.05, "above"),
        (-0.2, 0.05, "below"),
    ],
)
def test_no_significant_difference_is_not_equivalence(gap, error, verdict):
    def normal(value):
        return Estimate(value, lambda level: stats.norm(value, error).interval(2 * level - 1))

    assert equivalence(normal(gap), 0.1)["verdict"] == verdict
    assert equivalence(normal(gap), 0.1, agreement=normal(0.02))["verdict"] != "equivalent"


def test_what_is_fitted_never_sees_the_item_that_it_is_scored_on():
    rng = np.random.default_rng(0)
    people, _ = Population(3).study(4, 9, rng)
    candidates = np.eye(3)[rng.integers(3, size=(30, 9))]
    fits = [(1 - g) * candidate + g / 3 for candidate in candidates for g in GUESS_RATES]
    found = predict(candidates, people).probabilities
    for item in range(9):
        others = people.item != item
        scores = [np.log(p[people.item[others], people.response[others]]).sum() for p in fits]
        assert found[item] == pytest.approx(fits[np.argmax(np.round(scores, 6))][item])


def test_nothing_predicts_people_who_guess_and_the_truth_predicts_by_its_entropy():
    rng = np.random.default_rng(0)
    guessers, _ = Population(4, 0, 0, 0).study(10, 400, rng)
    sweeps = np.eye(4)[rng.integers(4, size=(80, 400))]
    assert predict(sweeps, guessers).bits.each.mean() < 0.005
    assert yardsticks(guessers)["others"].each.mean() < 0.005
    people = scored(rng.random((10, 400)) < 0.9)
    bits = yardsticks(people)["truth"].each.mean()
    assert bits == pytest.approx(1 - stats.entropy([0.9, 0.1], base=2), abs=0.03)
