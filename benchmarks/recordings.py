"""The model for recordings, on real sound and on synthetic sound that it has not heard.

    python benchmarks/recordings.py DATA

DATA holds the folders `strikes` and `dice`, each with a `labels.csv`.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from clonk.model.infer import infer, infer_files
from clonk.model.inference import Inference
from clonk.model.recording.everyday import everyday_clip
from clonk.model.recording.listener import Recording
from clonk.model.recording.material import material_probabilities
from clonk.model.recording.tosses import draw_toss
from clonk.model.weights import weights_of
from clonk.stimuli.materials import PAPER_MATERIALS

DICE = ("tetrahedron", "octahedron", "dodecahedron")  # the paper's three candidates
SEED = 2000
METHODS = {"by rhythm": True, "by the paper's distance": False}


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


def claim(result: Inference, latent: str) -> str:
    return "none" if result.poor_fit else result.latents[latent] or "none"


def answers(files: list[Path], model: Recording, latent: str) -> list[str]:
    return [claim(result, latent) for result in infer_files(files, model, jobs=1)]


def real(data: Path) -> None:
    strikes = pd.read_csv(data / "strikes/labels.csv").replace("polycarbonate", "polystyrene")
    files = [data / "strikes" / name for name in strikes["file"]]
    heard = answers(files, Recording("cube", sweeps=1), "material")
    show("Real strikes, material", list(strikes["material"]), heard, len(PAPER_MATERIALS))
    dice = pd.read_csv(data / "dice/labels.csv")
    for shapes in (DICE, (*DICE, "cube")):
        rolls = dice[dice["shape"].isin(shapes)]
        for method, rhythm in METHODS.items():
            files = [data / "dice" / name for name in rolls["file"]]
            heard = answers(files, Recording(shapes, rhythm=rhythm), "shape")
            show(
                f"Real dice, {len(shapes)} shapes, {method}", [*rolls["shape"]], heard, len(shapes)
            )


def synthetic() -> None:
    rng, weights = np.random.default_rng(SEED), weights_of("recording", None)
    truths = list(PAPER_MATERIALS) * 100
    heard = [next(iter(material_probabilities(everyday_clip(m, rng), weights))) for m in truths]
    show("Synthetic everyday sounds, material", truths, heard, len(PAPER_MATERIALS))
    truths = list(DICE) * 50
    tosses = [draw_toss(shape, rng.choice(list(PAPER_MATERIALS)), rng) for shape in truths]
    clips = [replace(toss, reverberation=0.3, noise=-70).clip() for toss in tosses]
    for method, rhythm in METHODS.items():
        heard = [claim(infer(clip, Recording(DICE, 1, rhythm=rhythm)), "shape") for clip in clips]
        show(f"Synthetic dice in a room, 3 shapes, {method}", truths, heard, len(DICE))


if __name__ == "__main__":
    real(Path(sys.argv[1]))
    synthetic()
