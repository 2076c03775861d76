"""Commands on a study's folder."""

import json
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .progress import ShowProgress

if TYPE_CHECKING:
    from ..analysis.report import Report


@click.command()
@click.argument("study", type=options.PATH, default="demo")
@click.option("--no-serve", is_flag=True, help="Stop once the report is written.")
@options.host
@options.port
@options.jobs
def demo(study: Path, no_serve: bool, host: str, port: int, jobs: int | None) -> None:
    """Run a whole study with simulated participants, then serve it."""
    from .demo import run_demo

    with run_demo(study, host, 0 if no_serve else port, jobs, ShowProgress()) as (url, written):
        _show_report(written)
        if no_serve:
            click.echo(f"Take part: run `clonk serve {study}`")
        else:
            _wait(f"Take part: {url}\nThe report is also at {url}report")


@click.command()
@options.study
@click.option("--template", default="paper", show_default=True)
def init(study: Path, template: str) -> None:
    """Write a commented study file into a folder."""
    from ..experiment.study import STUDY_FILE, init_study

    init_study(study, template)
    click.echo(f"Wrote {study / STUDY_FILE}. Edit it, then run `clonk serve {study}`.")


@click.command()
@options.study
@options.host
@options.port
def serve(study: Path, host: str, port: int) -> None:
    """Render missing clips and serve the experiment."""
    from ..server import serving

    with serving(study, host, port, progress=ShowProgress()) as running:
        _wait(f"Take part: {running.url}")


@click.command()
@options.study
@click.option("-n", "count", type=click.IntRange(1, 100_000), required=True, help="How many.")
@click.option("--url", help="Where the study is served. [default: a server of its own]")
@options.as_json
def simulate(study: Path, count: int, url: str | None, as_json: bool) -> None:
    """Send simulated participants through the HTTP interface."""
    from .demo import simulate_study

    done = simulate_study(study, count, url, ShowProgress())
    if as_json:
        click.echo(json.dumps(vars(done) | {"saves_per_s": done.saves_per_s}))
    else:
        click.echo(
            f"Stored {done.rows} simulated answers, at {done.saves_per_s:.0f} saves a second"
        )


@click.command()
@options.study
@click.option("-o", "--output", type=options.PATH, required=True, help="The CSV file to write.")
def export(study: Path, output: Path) -> None:
    """Write the trial table: one row for each answer."""
    from ..experiment.export import export_trials

    click.echo(f"Wrote {export_trials(study, output)} answers to {output}")


@click.command()
@options.study
@click.option("--model", "models", multiple=True, help="Can be repeated. [default: the study's]")
@click.option("--sweeps", type=int, help="Of the sampler. [default: the study's]")
@options.jobs
@options.scheduler
def report(study: Path, **chosen: Any) -> None:
    """Run models on the study's clips and compare them with people."""
    from ..analysis.report import write_report

    _show_report(write_report(study, progress=ShowProgress(), **chosen))


def _show_report(written: "Report") -> None:
    for note in written.summary["notes"]:
        click.echo(note)
    click.echo(f"Report: {written.page.resolve()}")


def _wait(message: str) -> None:
    """Return at Ctrl-C or SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        click.echo(f"{message}\nPress Ctrl-C to stop.")
        while True:
            time.sleep(60)


COMMANDS = (demo, init, serve, simulate, export, report)
