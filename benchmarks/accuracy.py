"""The modal listener's calibration, and its accuracy on spoiled clips.

    python benchmarks/accuracy.py FOLDER

Results are kept in FOLDER, which may be that of `clonk reproduce table3`: its clips are the same.
"""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.stats import binomtest

from clonk.analysis.runs import run_on_files
from clonk.analysis.table3 import SEED, scores
from clonk.model.inference import LEVEL, Inference, modulus_name
from clonk.model.modal import Modal
from clonk.model.networks.outputs import nearest_modulus
from clonk.stimuli.audio import RATE, write_clip
from clonk.stimuli.dataset import dataset_drop
from clonk.stimuli.drop import Drop
from clonk.stimuli.prior import PAPER, TABLE_2
from clonk.stimuli.render import render

CLIPS = 500
Saver = Callable[[Drop, np.random.Generator], tuple[Drop, np.ndarray, int, str]]


def noisy(drop: Drop, rng: np.random.Generator) -> tuple[Drop, np.ndarray, int, str]:
    samples = soxr.resample(render(drop), RATE, 48_000)
    samples = samples + 0.1 * samples.std() * rng.standard_normal(len(samples))
    return drop, samples * 10 ** rng.uniform(-1.5, 0), 48_000, "wav"


# How each kind of clip is saved, and on what share of the clips it is tried.
CONDITIONS: dict[str, tuple[Saver, float]] = {
    "Clean": (lambda drop, rng: (drop, render(drop), RATE, "wav"), 1),
    "0 to -30 dB, 48 kHz, 20 dB SNR": (noisy, 1),
    "Near a real material": (
        lambda drop, rng: (d := drop.made_of(PAPER.sample_near(rng)), render(d), RATE, "wav"),
        0.2,
    ),
    "MP3": (lambda drop, rng: (drop, render(drop), RATE, "mp3"), 0.1),
    "OGG": (lambda drop, rng: (drop, render(drop), RATE, "ogg"), 0.1),
    "An unknown room, RT60 0.3 s": (
        lambda drop, rng: (drop, render(replace(drop, reverberation=0.3)), RATE, "wav"),
        0.1,
    ),
}


def heard(folder: Path, condition: str, count: int) -> list[tuple[Drop, Inference]]:
    truths, files = [], []
    for index in range(count):
        rng = np.random.default_rng([SEED, index])
        drop, samples, rate, kind = CONDITIONS[condition][0](dataset_drop(SEED, index), rng)
        truths.append(drop)
        files.append(folder / "saved" / f"{index}.{kind}")
        if (rate, kind) == (RATE, "wav"):
            write_clip(files[-1], samples)
        else:
            soundfile.write(files[-1], samples, rate)
    return list(zip(truths, run_on_files(files, folder, "modal", Modal()), strict=True))


def share(hits: list[bool]) -> str:
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{np.mean(hits):.1%} ({low:.1%} to {high:.1%})"


def exact_coverage(probabilities: dict[str, float], truth: str) -> float:
    """The chance that a set holds the truth, if its last value is taken in only in part."""
    own = probabilities.get(truth, 0)
    before = sum(p for p in probabilities.values() if p > own)
    return float(np.clip((LEVEL - before) / own, 0, 1)) if own else 0.0


def report(folder: Path, condition: str, count: int) -> None:
    pairs = heard(folder, condition, count)
    print(f"\n{condition}, {count} clips")
    for row in scores([true for true, _ in pairs], [result.estimate for _, result in pairs]):
        print("  {latent}: {value:.4f} ({low:.4f} to {high:.4f})".format(**row))
    print("  material:", share([true.material == r.estimate.material for true, r in pairs]))
    print("  poor fits:", share([r.poor_fit is not None for _, r in pairs]))
    fitted = [(true, r) for true, r in pairs if not r.poor_fit]
    for name in TABLE_2 if fitted else ():
        spans = [(getattr(t, name), *r.intervals[name]) for t, r in fitted if name in r.intervals]
        print(f"  interval holds {name}:", share([low <= x <= high for x, low, high in spans]))
    for name in ("shape", "specific_modulus", "material") if fitted else ():
        values = [getattr(true, name) for true, _ in fitted]
        values = [v if isinstance(v, str) else modulus_name(nearest_modulus(v)) for v in values]
        both = list(zip(values, (result for _, result in fitted), strict=True))
        exact = np.mean([exact_coverage(r.probabilities[name], v) for v, r in both])
        whole = share([v in r.sets[name] for v, r in both])
        print(f"  set holds {name}: {whole}; trimmed to {LEVEL:.0%}: {exact:.1%}", flush=True)


if __name__ == "__main__":
    Path(sys.argv[1], "saved").mkdir(parents=True, exist_ok=True)
    for name, (_, part) in CONDITIONS.items():
        report(Path(sys.argv[1]), name, round(part * CLIPS))
