"""Commands on a study's folder."""

import json
import signal
import time
from contextlib import suppress
from pathlib import Path

import click

from . import options
from .progress import ShowProgress


@click.command()
@click.argument("study", type=options.PATH, default="demo")
@click.option("--no-serve", is_flag=True, help="Stop once the report is written.")
@options.host
@options.port
@options.jobs
def demo(study: Path, no_serve: bool, host: str, port: int, jobs: int | None) -> None:
    """Run a whole study with simulated participants, then serve it."""
    from .demo import run_demo

    served = run_demo(study, host, 0 if no_serve else port, jobs, ShowProgress(), not no_serve)
    with served as (running, written):
        click.echo(written.ending())
        if no_serve:
            click.echo(f"Take part: run `clonk serve {study}`")
        else:
            url, key = running.url, running.sign("preview")
            _wait(
                f"Take part: {url}\nWithout headphones, as a preview: {url}?preview={key}\n"
                f"The report is also at {url}report"
            )


@click.command()
@options.study
@click.option("--template", default="paper", show_default=True, help="paper or box.")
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
        _wait(f"Take part: {running.url}\nTo watch or preview it, run `clonk dashboard {study}`.")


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
@click.option(
    "--participants", is_flag=True, help="A row for each participant, with their replies."
)
@click.option("--psych-ds", is_flag=True, help="Both tables, as a Psych-DS folder.")
@click.option("--preview", is_flag=True, help="The data of previews, which is otherwise left out.")
@click.option("--worker-ids", is_flag=True, help="Add the recruiter's ids, which identify people.")
def export(study: Path, output: Path, **chosen: bool) -> None:
    """Write the trial table: one row for each answer."""
    from ..experiment.export import export_trials

    done = export_trials(study, output, **chosen)
    what = "participants" if chosen["participants"] and not chosen["psych_ds"] else "answers"
    click.echo(f"Wrote {done.rows} {what} from {done.database} to {output}")


@click.command()
@options.study
def dashboard(study: Path) -> None:
    """Print the dashboard's password and the preview link."""
    from ..experiment.dashboard import access

    found = access(study)
    click.echo(
        f"Dashboard: {found['url']}dashboard/\nPassword: {found['password']} (with any name)"
    )
    click.echo(f"Preview: {found['url']}?preview={found['preview']}")


@click.command()
@options.study
@click.option("-o", "--output", type=options.PATH, required=True, help="A new folder.")
def backup(study: Path, output: Path) -> None:
    """Copy a study with its database, even while it is served."""
    from ..experiment.backup import backup as copy

    click.echo(f"Copied {study} and {copy(study, output)} to {output}")


@click.command()
@options.study
@click.argument("who")
@click.option("--unpaid", is_flag=True, help="Erase someone who finished and has not been paid.")
@options.yes
def erase(study: Path, who: str, unpaid: bool, yes: bool) -> None:
    """Erase a participant, named by pseudonym, worker id or code."""
    from ..experiment.erase import erase as delete

    if not options.confirmation(yes)(f"This deletes all the data of {who} for good."):
        raise click.ClickException("not confirmed, so nothing was erased")
    click.echo(f"Erased {delete(study, who, unpaid)}. Make any exports, reports and backups again.")


def _wait(message: str) -> None:
    """Return at Ctrl-C or SIGTERM."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        click.echo(f"{message}\nPress Ctrl-C to stop.")
        while True:
            time.sleep(60)


COMMANDS = (demo, init, serve, dashboard, simulate, export, backup, erase)
