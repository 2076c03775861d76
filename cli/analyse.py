"""Commands that plan a study's size and report on its answers."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .progress import ShowProgress

if TYPE_CHECKING:
    from ..analysis.publish import Report

_OF_STUDIES = ("models", "sweeps", "scheduler")
_OF_LAYOUT = (
    "columns",
    "item_pattern",
    "buttons",
    "latent",
    "observer_from_file",
    "repeats",
    "keep_case",
)


@click.command()
@click.argument("paths", metavar="STUDY | --trials FILE...", nargs=-1, type=options.PATH)
@click.option("--model", "models", multiple=True, help="Can be repeated. [default: the study's]")
@click.option("--sweeps", type=int, help="Of the sampler. [default: the study's]")
@click.option("--no-listeners", is_flag=True, help="Leave out the models human-like and baseline.")
@click.option("--margin", default=0.1, show_default=True, help="Of equivalence.")
@click.option("--resamples", default=2000, show_default=True, help="Of the bootstrap.")
@options.seed
@options.jobs
@options.scheduler
@click.option("--trials", is_flag=True, help="Read trial tables: CSV, TSV or xlsx.")
@click.option("-o", "--output", type=options.PATH, help="The folder for the tables' report.")
@click.option("--title", help="Of the tables' report.")
@click.option("--column", "columns", multiple=True, metavar="OURS=THEIRS", help="As observer=subj.")
@click.option("--item-pattern", metavar="REGEX", help="The part of its cell that names an item.")
@click.option("--buttons", default="", metavar="A,B,...", help="The options, in order from 0.")
@click.option("--latent", metavar="COLUMN", help="Show accuracy against this number.")
@click.option("--clips", type=options.PATH, help="A folder of audio files, named after the items.")
@click.option("--observer-from-file", is_flag=True, help="Each file is one participant's.")
@click.option("--repeats", is_flag=True, help="Observers may answer an item more than once.")
@click.option("--keep-case", is_flag=True, help="Labels that differ in case are different.")
def report(paths: tuple[Path, ...], trials: bool, no_listeners: bool, **chosen: Any) -> None:
    """Compare models with people, on a study's clips or in trial tables from anywhere."""
    of_tables = ("output", "title", "clips", *_OF_LAYOUT)
    for parameter in report.params:
        if parameter.name in (_OF_STUDIES if trials else of_tables) and chosen.pop(parameter.name):
            fix = "is for a study, and not for --trials" if trials else "goes with --trials"
            raise click.UsageError(f"{parameter.opts[-1]} {fix}")
    chosen |= {"listeners": not no_listeners, "progress": ShowProgress()}
    if trials:
        written = _report_trials(paths, **chosen)
    elif len(paths) != 1 or (paths[0].is_file() and paths[0].suffix != ".toml"):
        raise click.UsageError("name one study, or give --trials FILE... -o DIR")
    else:
        from ..analysis.report import write_report

        written = write_report(paths[0], **chosen)
    click.echo(str(written).replace("−", "-"))  # not every console has a true minus


def _report_trials(
    paths: tuple[Path, ...], output: Path | None, title: str | None, jobs: int | None, **chosen: Any
) -> "Report":
    if output is None:
        raise click.UsageError("--trials needs a folder to write to; add -o DIR")
    pairs = [pair.partition("=") for given in chosen["columns"] for pair in given.split(",")]
    for ours, _, theirs in pairs:
        if not theirs.strip():
            raise click.UsageError(f"--column takes OURS=THEIRS, as in observer=subj, not {ours!r}")
    chosen["columns"] = {ours.strip().lower(): theirs for ours, _, theirs in pairs}

    from ..analysis.outside import Layout
    from ..analysis.outside_report import report_trials

    layout = Layout(**{name: chosen.pop(name) for name in _OF_LAYOUT})
    chosen |= {"title": title} if title else {}
    return report_trials(paths, output, layout, **chosen)


@click.command()
@options.study
@click.option("--precision", type=float, help="Half-width of a 95% interval. [default: 0.05]")
@click.option("--difference", type=float, help="Between a model and people, to be shown.")
@click.option("--statistic", default="accuracy", show_default=True, help="Or error-consistency.")
@click.option("--power", default=0.8, show_default=True, help="To show the difference.")
@click.option("--accuracy", type=float, help="Of people. [default: a pilot's, or 0.75]")
@click.option("--consistency", type=float, help="People's kappa. [default: a pilot's, or 0.2]")
@click.option("--fee", type=float, help="The recruiter's, as a share of the pay.")
@options.as_json
def power(study: Path, as_json: bool, **chosen: Any) -> None:
    """Say how many participants and clips a study needs, and what they cost."""
    from ..analysis.power import plan_study

    plan = plan_study(study, progress=ShowProgress(), **chosen)
    if as_json:
        tables = {name: getattr(plan, name).to_dict("records") for name in ("present", "designs")}
        click.echo(json.dumps(vars(plan) | tables))
    else:
        click.echo(plan)


COMMANDS = (report, power)
