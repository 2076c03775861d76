"""The model for recordings, on real sound and on synthetic sound that it has not heard.

    python benchmarks/recordings.py DATA

DATA holds the folders `strikes` and `dice`, each with a `labels.csv`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from clonk.model.infer import infer, infer_files
from clonk.model.recording.everyday import everyday_clip
from clonk.model.recording.listener import Recording, hand_sized_drop
from clonk.model.recording.material import material_probabilities
from clonk.model.weights import weights_of
from clonk.stimuli.materials import PAPER_MATERIALS

DICE = ("tetrahedron", "octahedron", "dodecahedron")  # the paper's three candidates
SEED = 2000


def show(name: str, truths: list[str], answers: list[str], options: int) -> None:
    right = sum(truth == answer for truth, answer in zip(truths, answers, strict=True))
    low, high = binomtest(right, len(truths)).proportion_ci(method="wilson")
    print(
        f"\n{name}: {right} of {len(truths)}, {right / len(truths):.0%} "
        f"({low:.0%} to {high:.0%}); chance {1 / options:.0%}"
    )
    print(
        pd.crosstab(pd.Series(truths, name="truth"), pd.Series(answers, name="answer")), flush=True
    )


def answers(files: list[Path], model: Recording, latent: str) -> list[str]:
    results = infer_files(files, model, jobs=1)
    return ["poor fit" if r.poor_fit else getattr(r.estimate, latent) for r in results]


def real(data: Path) -> None:
    strikes = pd.read_csv(data / "strikes/labels.csv").replace("polycarbonate", "polystyrene")
    files = [data / "strikes" / name for name in strikes["file"]]
    heard = answers(files, Recording("cube", sweeps=1), "material")
    show("Real strikes, material", list(strikes["material"]), heard, len(PAPER_MATERIALS))
    dice = pd.read_csv(data / "dice/labels.csv")
    for shapes in (DICE, (*DICE, "cube")):
        rolls = dice[dice["shape"].isin(shapes)]
        heard = answers(
            [data / "dice" / name for name in rolls["file"]], Recording(shapes), "shape"
        )
        show(f"Real dice, {len(shapes)} shapes", list(rolls["shape"]), heard, len(shapes))


def synthetic() -> None:
    rng, weights = np.random.default_rng(SEED), weights_of("recording", None)
    truths = list(PAPER_MATERIALS) * 100
    heard = [next(iter(material_probabilities(everyday_clip(m, rng), weights))) for m in truths]
    show("Synthetic everyday sounds, material", truths, heard, len(PAPER_MATERIALS))
    truths = list(DICE) * 20
    drops = [hand_sized_drop(shape, rng.choice(list(PAPER_MATERIALS)), rng) for shape in truths]
    results = [infer(drop.clip(), Recording(DICE)) for drop in drops]
    heard = ["poor fit" if result.poor_fit else result.estimate.shape for result in results]
    show("Synthetic dice, 3 shapes", truths, heard, len(DICE))


if __name__ == "__main__":
    real(Path(sys.argv[1]))
    synthetic()
