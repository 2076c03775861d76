"""Commands that measure the papers' tables again."""

import click

from . import options


@click.group()
def reproduce() -> None:
    """Measure a table of the paper again."""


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
