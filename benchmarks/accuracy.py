"""The unsupervised model on unseen clips from the prior: `python benchmarks/accuracy.py [N]`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import binomtest, bootstrap

from clonk.model.infer import infer_files
from clonk.stimuli.dataset import dataset_drop, write_dataset
from clonk.stimuli.prior import MODULI, TABLE_2

SEED = 2000  # the model's settings were chosen on seed 1000


def nearest_modulus(value: float) -> float:
    return min(MODULI, key=lambda modulus: abs(modulus - value))


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_dataset(Path(scratch), count, SEED)
        results = infer_files(sorted(Path(scratch).glob("*.wav")))
        pairs = [(dataset_drop(SEED, i), result.estimate) for i, result in enumerate(results)]
    hits = {
        "shape": sum(true.shape == found.shape for true, found in pairs),
        "modulus": sum(t.specific_modulus == nearest_modulus(f.specific_modulus) for t, f in pairs),
    }
    for name, right in hits.items():
        low, high = binomtest(right, count).proportion_ci(method="wilson")
        print(f"| {name} | {right / count:.0%} ({low:.0%} to {high:.0%}) |")
    for name, span in TABLE_2.items():
        scaled = [[2 * span.fraction(getattr(drop, name)) for drop in pair] for pair in pairs]
        errors = np.diff(scaled).ravel() ** 2
        low, high = bootstrap([errors], np.mean, rng=0).confidence_interval
        print(f"| {name}, MSE on [-1, 1] | {errors.mean():.3f} ({low:.3f} to {high:.3f}) |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
