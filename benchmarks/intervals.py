"""How often the report's 95% intervals hold the truth: `python benchmarks/intervals.py [EDGE]`.

Each design is run many times on made-up answers. The truth of an accuracy, a d′ or a kappa is its
value in a very large study. Correlations, their ceilings and bits grow with a study's size, so
their truth is their mean over the studies. The methods were chosen on seeds from 1000.

With EDGE, the folder of Geirhos et al.'s edge responses, it finds their published kappa instead.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from clonk.analysis.answers import Answers, answers_in
from clonk.analysis.bootstrap import bootstrap, strata
from clonk.analysis.estimates import Estimate, difference, equivalence
from clonk.analysis.outside import Layout, read_trials
from clonk.analysis.prediction import information, predict, yardsticks
from clonk.analysis.scores import compare, perform
from clonk.analysis.statistics import Consistency
from clonk.analysis.synthetic import Population
from clonk.stimuli.parallel import parallel_map

RESAMPLES = 400
# The population; people; items; and how many of them a person hears.
DESIGNS = {
    "A": (Population(4, 1.7, 0.7, 0.35, 0.4, 2.0, 0.6), 20, 52, 52),
    "B": (Population(2, 1.3, 0.7, 0.35, 0.3, 1.5, 0.6), 50, 52, 52),
    "C": (Population(16, 3.7, 0.7, 0.5, 0.3, 2.5, 0.5), 10, 160, 160),
    "D": (Population(4, 1.7, 0.7, 0.35, 0.4, 2.0, 0.6), 40, 120, 30),
    "E": (Population(4, 1.7, 0.7, 0.35, 0.4, 2.9, 0.6), 6, 52, 52),
    "F": (Population(2, 2.0, 1.0, 0.35, 0.3, 1.5, 0.9), 60, 52, 52),
    "G": (Population(4, 1.0, 0.15, 0.2, 0.1, 1.0, 0.0), 20, 52, 52),
}
_OF_THE_POPULATION = ("accuracy", "d_prime", "credit", "error_consistency", "bin")


def estimates(people: Answers, model: Answers, seed: int, resamples: int) -> dict[str, Estimate]:
    options, items = people.options, np.arange(len(people.truths))
    apart = np.abs(np.arange(options)[:, None] - np.arange(options + 1))
    settings = resamples, seed, items // options % 4, np.select([apart == 0, apart == 1], [1, 0.5])
    group, compared = compare(people, {"model": model}, *settings)
    own = perform(model, *settings) | compared["model"]
    bits = {
        **yardsticks(people),
        "model": predict(model.choices[None].astype(float), people).bits,
    }
    rows = {"observer": people.observer, "item": people.item}
    answers = pd.DataFrame(rows).astype("category").apply(lambda c: c.cat.rename_categories(str))
    answers["stratum"] = strata(people.truths)[people.item]
    informed = information(answers, bits, resamples, seed)
    group["bits"], own["bits"] = informed["others"], informed["model"]
    own["bits_gap"] = difference(own["bits"], group["bits"])
    own["bits_beyond_truth"] = difference(own["bits"], informed["truth"])
    return {
        f"{who} {'bin' if key == ('bin', 0) else key}": estimate
        for who, found in (("people", group), ("model", own))
        for key, estimate in found.items()
        if isinstance(key, str) or key == ("bin", 0)
    }


def coverage(job: tuple[str, int, int]) -> dict[str, float]:
    name, studies, seed = job
    population, people, items, each = DESIGNS[name]
    rng = np.random.default_rng([seed, ord(name)])
    large = [estimates(*population.study(30, 3200, rng), 0, 2) for _ in range(60)]
    values, bounds = defaultdict(list), defaultdict(list)
    for study in range(studies):
        found = estimates(*population.study(people, items, rng, each), study, RESAMPLES)
        inner = equivalence(found["model accuracy_gap"], 1)["interval_90"]
        bounds["model accuracy_gap (90%, for equivalence)"].append(inner)
        for key, estimate in found.items():
            values[key] += [] if estimate.value is None else [estimate.value]
            bounds[key] += [estimate.interval()] if estimate.bounds else []
        for key in ("people accuracy", "people error_consistency"):
            plain = np.nanquantile(found[key].draws.values[1, 1], [0.025, 0.975])
            bounds[f"{key} (plain bootstrap)"].append(plain)
    shares = {}
    for key, intervals in bounds.items():
        base = key.partition(" (")[0]
        if len(intervals) >= studies / 5:
            whole = base.split()[1].removesuffix("_gap") in _OF_THE_POPULATION
            truth = np.mean([run[base].value for run in large] if whole else values[base])
            low, high = np.transpose(intervals)
            shares[key] = 100 * np.mean((low <= truth) & (truth <= high))
    return shares


def edge_responses(folder: Path) -> None:
    names = {"observer": "subj", "item": "imagename", "truth": "category"}
    layout = Layout(names | {"response": "object_response"}, item_pattern="[^_]+$")
    trials, _ = read_trials(sorted(folder.glob("*.csv")), layout)
    truths = trials.astype(str).groupby("item")["truth"].first()
    people = answers_in(trials, truths, sorted(set(truths)))
    kappa = Consistency(people)
    draws = bootstrap(lambda w: {0: kappa(w)}, people.observers, np.zeros(len(truths)), 20_000)[0]
    of_items = np.quantile(draws.values[0, 1], [0.025, 0.975]).round(3)
    reported = compare(people, {}, 2000)[0]["error_consistency"].interval()
    print(f"Accuracy {people.is_right.mean():.5f}, kappa {kappa.estimate:.5f}")
    print(f"Interval over items alone {of_items}, and in the report {np.round(reported, 3)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("edge", nargs="?", type=Path)
    parser.add_argument("--studies", type=int, default=1500)
    parser.add_argument("--seed", type=int, default=2000)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    if given.edge:
        edge_responses(given.edge)
        return
    jobs = [(name, given.studies, given.seed) for name in DESIGNS]
    with threadpool_limits(1):
        results = parallel_map(coverage, jobs, len(jobs), given.jobs)
        print(pd.DataFrame(dict(zip(DESIGNS, results, strict=True))).round(1).to_string(na_rep="–"))


if __name__ == "__main__":
    main()
