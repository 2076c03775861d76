"""Commands that measure the papers' tables again."""

from pathlib import Path

import click

from . import options
from .box import box
from .progress import ShowProgress


@click.group(commands=[box])
def reproduce() -> None:
    """Measure a table of the papers again."""


@reproduce.command()
@options.seed
def table1(seed: int) -> None:
    """Time the direct sum, the paper's accelerations and our synthesiser."""
    from ..analysis import table1 as measure

    rows = measure.table1(seed)
    click.echo(
        f"{'200 impacts, 60 modes':<30}{'Paper':>8}{'Here':>12}{'Speed-up':>10}{'Error':>10}"
    )
    for row in rows:
        paper = "" if row.paper_seconds is None else f"{row.paper_seconds} s"
        error = "none" if row.error_db == -float("inf") else f"{row.error_db:.0f} dB"
        times = f"{1000 * row.seconds:>9.2f} ms{rows[0].seconds / row.seconds:>9.1f}×"
        click.echo(f"{row.method:<30}{paper:>8}{times}{error:>10}")


@reproduce.command()
@click.option("-o", "--output", type=options.PATH, default="table3", show_default=True)
@click.option("--model", "names", multiple=True, help="Only this model. Can be repeated.")
@click.option("--weights", type=options.PATH, multiple=True, help="Also these, from `clonk train`.")
@click.option("-n", "clips", type=click.IntRange(2, 100_000), default=500, show_default=True)
@click.option("--sampled", type=click.IntRange(2), default=200, help="Clips for samplers. [200]")
@click.option("--sweeps", type=int, help="Of the samplers. [default: 80]")
@click.option("--seed", type=click.IntRange(0), default=2000, show_default=True)
@options.jobs
def table3(
    output: Path,
    names: tuple[str, ...],
    weights: tuple[Path, ...],
    clips: int,
    sampled: int,
    sweeps: int | None,
    seed: int,
    jobs: int | None,
) -> None:
    """Score the drop's models beside the paper's, and draw its Figures 4 and 5."""
    from ..analysis import table3 as measure
    from ..model.registry import model_named
    from ..model.weights import read_weights

    models = {name: model_named(name, sweeps) for name in names or measure.MODELS}
    for file in weights:
        name = read_weights(file)[1].get("model", "fully-supervised")
        models[f"{file.stem} (given)"] = model_named(name, sweeps, weights=file)
    table = measure.table3(output, models, clips, sampled, seed, jobs, ShowProgress())
    click.echo("Accuracy, and mean squared error with each latent's prior scaled to [-1, 1]")
    click.echo(measure.as_text(table))
    click.echo(f"The table and the figures are in {output}")
