"""Statistics against slow and obvious versions."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest

from clonk.analysis.statistics import accuracy_interval, correctness, error_consistency


def mean_kappa(pairs):
    kappas = []
    for a, b in pairs:
        shared = a.dropna().index.intersection(b.dropna().index)
        if len(shared) > 1:
            a, b = a[shared], b[shared]
            expected = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
            if expected < 1:
                kappas.append(((a == b).mean() - expected) / (1 - expected))
    return pytest.approx(np.mean(kappas)) if kappas else None


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(1, 12), st.floats(0.3, 1))
def test_error_consistency_is_the_mean_kappa_of_pairs_joined_on_the_item(seed, people, items, rate):
    rng = np.random.default_rng(seed)
    right = pd.DataFrame((rng.random((people, items)) < rate) * 1.0)
    right = right.mask(rng.random(right.shape) < 0.2)
    model = pd.DataFrame((rng.random((1, items)) < rate) * 1.0, columns=rng.permutation(items))
    rows = [row for _, row in right.iterrows()]
    assert error_consistency(right) == mean_kappa(combinations(rows, 2))
    assert error_consistency(model, right) == mean_kappa(product([model.iloc[0]], rows))


def test_kappa_keeps_its_sign_and_is_undefined_for_two_perfect_observers():
    assert error_consistency(pd.DataFrame([[1.0, 0.0], [0.0, 1.0]])) == -1
    assert error_consistency(pd.DataFrame(np.ones((2, 9)))) is None


def test_no_answer_is_wrong_and_a_clip_not_given_is_neither():
    trials = pd.DataFrame(
        {"observer": [*"aab"], "item": [*"xyx"], "truth": "low", "response": ["low", None, "high"]}
    )
    assert np.array_equal(correctness(trials), [[1, 0], [0, np.nan]], equal_nan=True)


@pytest.mark.parametrize(("people", "hits"), [(1, 0), (1, 31), (1, 52), (3, 52)])
def test_a_lone_or_perfect_observer_gets_wilsons_interval(people, hits):
    right = pd.DataFrame([np.arange(52) < hits] * people, dtype=float)
    exact = binomtest(hits * people, 52 * people).proportion_ci(method="wilson")
    assert accuracy_interval(right, np.random.default_rng(0)) == pytest.approx(list(exact))


def test_the_interval_covers_when_people_and_items_both_vary():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        chance = expit(rng.normal(0, 0.7, (20, 1)) + rng.normal(0, 1.2, 52))  # 0.5 by symmetry
        low, high = accuracy_interval(pd.DataFrame(rng.random((20, 52)) < chance, dtype=float), rng)
        covered += low < 0.5 < high
    assert 182 <= covered <= 199
