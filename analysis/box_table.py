"""Table 1 and Figure 4 of Wang et al. (2019), measured again on unseen clips."""

import json
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..model.box.network import Network
from ..model.box.sampler import Hybrid, Sampler
from ..model.box.tally import Tally
from ..model.infer import infer
from ..model.inference import Inference
from ..stimuli.box.shake import Shake, ShakePrior, count_of, joined, matching
from ..stimuli.dataset import dataset_event
from ..stimuli.files import replacing
from ..stimuli.parallel import Progress, parallel_map, silent
from .scene_plot import COLOURS, save_png

PAPER = {"network": {2: 0.73, 3: 0.67}, "hybrid": {2: 0.90, 3: 0.82}}
_CURVES = {
    "hybrid": (COLOURS[0], "from the network's guess"),
    "sampler": (COLOURS[1], "from a random start"),
}


@dataclass(frozen=True)
class Row:
    """Accuracy by equation 2, at the start and after each step."""

    balls: int
    model: str
    by_step: list[float]
    errors: list[float]  # standard errors over the clips, each averaged over its runs
    run_error: float | None  # of the last step over the runs, as in the paper

    @property
    def accuracy(self) -> float:
        return self.by_step[-1]


def box_table(
    prior: ShakePrior,
    clips: int = 200,
    runs: int = 5,
    steps: int = 30,
    weights: Path | None = None,
    seed: int = 2000,
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[Row]:
    """For the prior's number of balls, or else for two and three."""
    rows = []
    for balls in [prior.balls] if prior.balls else [2, 3]:
        told = replace(prior, balls=balls)
        hybrid = Hybrid(steps, prior=told, weights=weights)
        hybrid.prepare(jobs, progress)
        Tally(told).prepare(jobs, progress)
        shakes = [dataset_event(told, seed, index) for index in range(clips)]
        scores = []
        for score in parallel_map(partial(_scores, hybrid, runs), shakes, clips, jobs):
            scores.append(score)
            progress(f"Hearing {count_of(balls)}", len(scores), clips)
        rows += [_row(balls, name, np.array([s[name] for s in scores])) for name in scores[0]]
    return rows


def write_box_table(rows: list[Row], folder: Path) -> list[Path]:
    """Figure 4, and every number."""
    counts = sorted({row.balls for row in rows})
    figure = Figure(figsize=(1 + 3.5 * len(counts), 3.6), layout="constrained")
    for axes, balls in zip(
        figure.subplots(1, len(counts), sharey=True, squeeze=False)[0], counts, strict=True
    ):
        mine = {row.model: row for row in rows if row.balls == balls}
        for name, (colour, label) in _CURVES.items():
            curve, errors = np.array(mine[name].by_step), mine[name].errors
            axes.plot(curve, color=colour, label=f"{name}, {label}")
            axes.fill_between(
                range(len(curve)), curve - errors, curve + errors, color=colour, alpha=0.2, lw=0
            )
        axes.axhline(mine["tally"].accuracy, color=COLOURS[2], ls="--", label="tally, the default")
        axes.axhline(mine["guess"].accuracy, color="#666666", ls=":", label="guessing")
        axes.set(title=count_of(balls), xlabel="Step", ylabel="Accuracy (equation 2) ± 1 SE")
        axes.margins(x=0)
        axes.label_outer()
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        frameon=False,
        fontsize=8,
    )
    picture, table = folder / "box-figure4.png", folder / "box-table1.json"
    save_png(figure, picture)
    with replacing(table) as partial_file:
        partial_file.write_text(json.dumps([asdict(row) for row in rows]), encoding="utf-8")
    return [picture, table]


def _scores(hybrid: Hybrid, runs: int, shake: Shake) -> dict[str, list[list[float]]]:
    """Each model's accuracy [runs, steps] on one clip. The runs share its texture."""
    samples, truth, prior = shake.clip(), joined(shake.materials), hybrid.prior

    def scored(result: Inference[Shake]) -> list[float]:
        return [matching(truth, joined(state.materials)) for state in result.states]

    def chains(model: Sampler) -> list[list[float]]:
        def chain(samples: np.ndarray, rng: np.random.Generator) -> Inference[Shake]:
            start = first.estimate.materials if model is hybrid else model.start(samples, rng)
            return model.walk(correlations, start, rng)

        return [scored(infer(samples, chain, run)) for run in range(runs)]

    first, correlations = (
        infer(samples, Network(hybrid.weights, prior)),
        hybrid.correlations(samples),
    )
    guess = sum(p * matching(truth, joined(balls)) for balls, p in prior.probabilities().items())
    return {
        "guess": [[guess]],
        "network": [scored(first)],
        "sampler": chains(Sampler(hybrid.sweeps, prior=prior)),
        "hybrid": chains(hybrid),
        "tally": [scored(infer(samples, Tally(prior)))],
    }


def _row(balls: int, model: str, scores: np.ndarray) -> Row:
    """From [clips, runs, steps]."""

    def error(values: np.ndarray) -> np.ndarray:
        return values.std(axis=0, ddof=1) / np.sqrt(len(values))

    by_clip, by_run = scores.mean(axis=1), scores[:, :, -1].mean(axis=0)
    run_error = float(error(by_run)) if len(by_run) > 1 else None
    return Row(balls, model, by_clip.mean(axis=0).tolist(), error(by_clip).tolist(), run_error)
