"""The paper's Table 3: every model's first and last estimates on unseen clips from the prior."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from ..model.inference import Model
from ..model.networks.outputs import nearest_modulus
from ..model.registry import model_named
from ..stimuli.dataset import dataset_drop, write_dataset
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from ..stimuli.prior import TABLE_2
from .runs import run_on_files

SEED = 2000  # the models' settings were chosen on seed 1000
COLUMNS = ("shape", "modulus", "height", "alpha", "beta", "restitution")
# The first five columns, by model and stage.
PAPERS = {
    ("unsupervised", "initial"): (0.08, 0.10, 0.179, 0.144, 0.161),
    ("unsupervised", "final"): (0.54, 0.56, 0.003, 0.069, 0.173),
    ("self-supervised", "initial"): (0.14, 0.16, 0.060, 0.092, 0.096),
    ("self-supervised", "final"): (0.52, 0.62, 0.005, 0.061, 0.117),
    ("weakly-supervised", "initial"): (0.18, 0.12, 0.018, 0.077, 0.095),
    ("weakly-supervised", "final"): (0.62, 0.66, 0.005, 0.055, 0.153),
    ("fully-supervised", "final"): (0.98, 1.0, 0.001, 0.001, 0.051),
}
MODELS = (*dict.fromkeys(name for name, _ in PAPERS), "modal")


def table3(
    folder: Path | str,
    models: Mapping[str, Model] | None = None,
    clips: int = 500,
    sampled_clips: int = 200,
    seed: int = SEED,
    jobs: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Write the table and Figures 4 and 5 into `folder`. Running it again resumes.

    Models with sweeps hear only the first `sampled_clips`. The table has a row for each model,
    stage and latent, with a 95% interval and the paper's figure.
    """
    from .paper_figures import draw_activations, draw_convergence

    folder, models = Path(folder), models or {name: model_named(name) for name in MODELS}
    shelf = folder / f"clips-{seed}-{clips}"
    write_dataset(shelf, clips, seed, jobs, progress=progress)
    files = sorted(shelf.glob("*.wav"))
    truths = [dataset_drop(seed, index) for index in range(clips)]
    rows, chains = [], {}
    for name, model in models.items():
        heard = files[:sampled_clips] if hasattr(model, "sweeps") else files
        results = run_on_files(heard, folder, name, model, jobs=jobs, progress=progress)
        fitted = [result for result in results if not result.poor_fit]
        unclaimed = {n.removeprefix("specific_") for result in fitted for n in result.unknown}
        if len(results[0].states) > 1:
            chains[name] = results
        for stage, index in {"initial": 0, "final": -1}.items():
            if stage == "final" or name in chains:
                papers = dict(zip(COLUMNS, PAPERS.get((name, stage), ()), strict=False))
                rows += [
                    {"model": name, "stage": stage, **row, "paper": papers.get(row["latent"])}
                    for row in scores(truths[: len(heard)], [r.states[index] for r in results])
                    if row["latent"] not in unclaimed
                ]
    if not rows:
        raise InputError(f"no model claims any of {', '.join(COLUMNS)}")
    table = pd.DataFrame(rows)
    table.to_csv(folder / "table3.csv", index=False)
    if chains:
        draw_convergence(chains, truths, folder / "figure5.png")
    if networks := {name: model for name, model in models.items() if hasattr(model, "hidden")}:
        draw_activations(networks, files, truths, folder / "figure4.png")
    return table


def scores(truths: Sequence[Drop], estimates: Sequence[Drop]) -> list[dict[str, Any]]:
    """Accuracies with Wilson's interval, and squared errors on [-1, 1] with a bootstrap's."""
    pairs, rows = list(zip(truths, estimates, strict=True)), []
    hits = {
        "shape": sum(true.shape == found.shape for true, found in pairs),
        "modulus": sum(
            nearest_modulus(true.specific_modulus) == nearest_modulus(found.specific_modulus)
            for true, found in pairs
        ),
    }
    for latent, right in hits.items():
        interval = binomtest(right, len(pairs)).proportion_ci(method="wilson")
        rows.append((latent, len(pairs), right / len(pairs), *interval))
    resamples = np.random.default_rng(0).integers(len(pairs), size=(2000, len(pairs)))
    for latent in COLUMNS[2:]:
        scaled = [[2 * TABLE_2[latent].fraction(getattr(d, latent)) for d in p] for p in pairs]
        errors = np.diff(scaled).ravel() ** 2
        interval = np.quantile(errors[resamples].mean(axis=1), [0.025, 0.975])
        rows.append((latent, len(pairs), errors.mean(), *interval))
    return [
        dict(zip(("latent", "clips", "value", "low", "high"), row, strict=True)) for row in rows
    ]


def as_text(table: pd.DataFrame) -> str:
    """Three lines for each model and stage: the value, its interval, and the paper's."""
    lines = [f"{'':<42}" + "".join(f"{latent:>15}" for latent in COLUMNS)]
    for (model, stage), rows in table.groupby(["model", "stage"], sort=False):
        cells: dict[str, list[str]] = {
            f"{model}, {stage}": [],
            f"  95%, {rows['clips'].max()} clips": [],
            "  the paper": [],
        }
        for row in rows.set_index("latent").reindex(COLUMNS).reset_index().to_dict("records"):
            show = ("{:.1%}" if row["latent"] in COLUMNS[:2] else "{:.4f}").format
            interval = f"{show(row['low'])}–{show(row['high'])}".replace("%–", "–")
            paper = "" if pd.isna(row["paper"]) else show(row["paper"])
            for line, text in zip(
                cells.values(), (show(row["value"]), interval, paper), strict=True
            ):
                line.append("" if pd.isna(row["value"]) else text)
        lines += [
            (f"{label:<42}" + "".join(f"{text:>15}" for text in line)).rstrip()
            for label, line in cells.items()
            if any(line)
        ]
    return "\n".join(lines)
