"""Models of the box on unseen clips: `python benchmarks/box_accuracy.py --help`."""

from dataclasses import replace
from functools import partial
from typing import Any

import click
import numpy as np
from scipy.stats import binomtest, bootstrap

from clonk.cli import options
from clonk.model.box.sampler import Sampler
from clonk.model.infer import infer
from clonk.model.registry import model_named
from clonk.stimuli.box.shake import Shake, ShakePrior, joined, matching
from clonk.stimuli.dataset import dataset_event
from clonk.stimuli.parallel import parallel_map

SEED = 2000  # the models' settings were chosen on seed 1000


def scores(models: dict[str, Any], shake: Shake) -> dict[str, float | bool]:
    samples, truth, found = shake.clip(), joined(shake.materials), {}
    for name, model in models.items():
        result = infer(samples, model)
        found[name] = matching(truth, joined(result.estimate.materials))
        if model.prior.balls is None:
            found[f"{name}: number right"] = len(result.estimate.materials) == len(shake.materials)
        if model.prior.balls is None and name.startswith("tally"):
            found[f"{name}: truth in its 90% set"] = truth in result.sets["materials"]
            found[f"{name}: poor fit"] = bool(result.poor_fit)
    return found


def with_interval(values: list) -> str:
    """Wilson's for a share, and the bootstrap's for equation 2."""
    if isinstance(values[0], bool) or set(values) == {1}:
        low, high = binomtest(int(sum(values)), len(values)).proportion_ci(method="wilson")
    else:
        low, high = bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    return f"{np.mean(values):.3f} ({low:.2f} to {high:.2f})"


def guessing(prior: ShakePrior) -> tuple[float, float]:
    """Exactly, by equation 2: a draw from the prior, and the best answer that ignores the sound."""
    sets, chances = zip(*prior.probabilities().items(), strict=True)
    expected = np.array([[matching(joined(a), joined(b)) for b in sets] for a in sets]) @ chances
    return expected @ chances, expected.max()


@click.command()
@click.option("-n", "clips", default=200)
@click.option("--model", "names", multiple=True, default=["tally", "overlay"], help="Or raw.")
@click.option("--untold", is_flag=True, help="Models assume the generated shake in a dry room.")
@options.with_box_prior
@options.jobs
def main(clips: int, names: list[str], untold: bool, prior: ShakePrior, jobs: int | None) -> None:
    table: dict[str, list[str]] = {}
    for balls in prior.counts:
        told = replace(ShakePrior(setting=prior.setting) if untold else prior, balls=balls)
        models = {}
        for name in names:
            raw = Sampler(weighted=False, prior=told)
            models[name] = raw if name == "raw" else model_named(name, prior=told)
            if name in ("tally", "overlay"):
                models[f"{name}, counting"] = model_named(name, prior=replace(told, balls=None))
        for model in models.values():
            getattr(model, "prepare", bool)(jobs)
        shakes = [dataset_event(replace(prior, balls=balls), SEED, i) for i in range(clips)]
        found = list(parallel_map(partial(scores, models), shakes, clips, jobs))
        cells = {row: with_interval([each[row] for each in found]) for row in found[0]}
        guesses = zip(("a random guess", "the best fixed guess"), guessing(told), strict=True)
        for row, cell in (cells | {row: f"{value:.3f}" for row, value in guesses}).items():
            table.setdefault(row, []).append(cell)
    for row, cells in ({"Balls": map(str, prior.counts)} | table).items():
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
