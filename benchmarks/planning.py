"""Whether `clonk power` keeps its promise: `python benchmarks/planning.py`.

Its cheapest design for the paper's height task is run many times on made-up answers, and scored
as a report would score it.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from threadpoolctl import threadpool_limits

from clonk.analysis.estimates import wilson
from clonk.analysis.power import ACCURACY, CONSISTENCY, plan_study
from clonk.analysis.precision import LIKENESS
from clonk.analysis.scores import compare
from clonk.analysis.statistics import Consistency
from clonk.analysis.synthetic import Population, population_with
from clonk.experiment.study import STUDY_FILE

STUDIES, RESAMPLES = 300, 200
STUDY = 'title = "A"\nseed = 1\nconsent = "B"\n[blocks.height]\nclips = 52\n'


def with_worse_model(population: Population, statistic: str, gap: float) -> Population:
    """One whose model is below people by `gap`."""
    setting = "model_signal" if statistic == "accuracy" else "model_likeness"
    population = replace(population, model_likeness=LIKENESS if statistic == "accuracy" else 1)

    def missed(value: float) -> float:
        changed = replace(population, **{setting: value})
        if statistic == "accuracy":
            people, model = changed.study(20_000, 200_000, np.random.default_rng(1), 50)
            return people.is_right.mean() - model.is_right.mean() - gap
        people, model = changed.study(100, 20_000, np.random.default_rng(1))
        return Consistency(people).estimate - Consistency(people, model).estimate - gap

    return replace(
        population, **{setting: brentq(missed, 0, getattr(population, setting), xtol=0.002)}
    )


def check(folder: Path, statistic: str, aim: str, target: float) -> None:
    design = plan_study(folder, statistic=statistic, **{aim: target}).designs.iloc[-1]
    people, clips, each = (int(design[c]) for c in ("participants", "clips", "per_participant"))
    population, key = population_with(2, ACCURACY, CONSISTENCY), statistic.replace("-", "_")
    if aim == "difference":
        population = with_worse_model(population, statistic, target)
    rng, results = np.random.default_rng(2000), []
    for study in range(STUDIES):
        group, model = population.study(people, clips, rng, each)
        own, compared = compare(group, {"model": model}, RESAMPLES, study)
        low, high = (own[key] if aim == "precision" else compared["model"][f"{key}_gap"]).interval()
        results.append((high - low) / 2 if aim == "precision" else high < 0)
    mean = np.mean(results)
    found = (
        f"mean half-width {mean:.3f}"
        if aim == "precision"
        else "power {:.0%} ({:.0%} to {:.0%})".format(mean, *wilson(mean, STUDIES))
    )
    print(f"{statistic}, {aim} {target}: {people} people, {clips} clips, {each} each; {found}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        Path(name, STUDY_FILE).write_text(STUDY)
        for statistic in ("accuracy", "error-consistency"):
            check(Path(name), statistic, "precision", 0.05)
            check(Path(name), statistic, "difference", 0.1)
