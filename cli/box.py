"""The box scene's part of `clonk train` and `clonk reproduce`."""

from pathlib import Path
from typing import Any

import click

from . import options
from .progress import ShowProgress


@click.command()
@click.option("-o", "--output", type=options.PATH, default="box-table1", show_default=True)
@click.option("-n", "--clips", type=click.IntRange(2, 10**5), default=200, show_default=True)
@click.option("--runs", type=click.IntRange(1, 1000), default=5, show_default=True)
@click.option("--steps", type=click.IntRange(1, 1000), default=30, show_default=True)
@click.option("--weights", type=options.PATH, help="[default: trained first, if there are none]")
@click.option("--pretrained", metavar="FILE|none", help="For that training, as in `clonk train`.")
@click.option("--seed", type=click.IntRange(0), default=2000, show_default=True)
@options.with_box_prior
@options.jobs
def box(output: Path, prior: Any, weights: Path | None, pretrained: str | None, **run: Any) -> None:
    """Table 1 and Figure 4 of the box-shaking paper, for two and three balls or for --balls."""
    from ..analysis.box_table import PAPER, box_table, write_box_table
    from ..model.box.network import usual_file
    from ..model.weights import read_weights

    output.mkdir(parents=True, exist_ok=True)
    if weights is None and not usual_file(prior).exists():
        train_box(prior, None, pretrained, jobs=run["jobs"])
    rows = box_table(prior, weights=weights, progress=ShowProgress(), **run)
    click.echo(f"{'Balls':<7}{'Model':<9}{'Paper':>6}{'Here':>8}{'SE, clips':>11}{'SE, runs':>10}")
    for row in rows:
        paper = PAPER.get(row.model, {}).get(row.balls)
        click.echo(
            f"{row.balls:<7}{row.model:<9}{'' if paper is None else f'{paper:.2f}':>6}"
            f"{row.accuracy:>8.3f}{row.errors[-1]:>11.3f}"
            f"{'' if row.run_error is None else f'{row.run_error:.3f}':>10}"
        )
    start = read_weights(weights or usual_file(prior))[1].get("start", "elsewhere")
    click.echo(f"{run['clips']} clips each, {run['runs']} runs. The network was trained {start}.")
    click.echo(f"Wrote {' and '.join(map(str, write_box_table(rows, output)))}")


def train_box(
    prior: Any, output: Path | None = None, pretrained: str | None = None, **recipe: Any
) -> None:
    from ..model.box.train import PUBLISHED, train_network

    start = None if pretrained == "none" else pretrained or PUBLISHED
    file, how = train_network(prior, output, start, progress=ShowProgress(), **recipe)
    use = f"clonk infer FILE {prior.options()} --balls K --model hybrid"
    click.echo(f"Trained {how}. Wrote {file}")
    click.echo(f"Use it with: {use}{f' --weights {file}' if output else ''}")
