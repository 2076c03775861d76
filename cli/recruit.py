"""Commands that recruit and pay."""

import json
from pathlib import Path

import click

from . import options
from .progress import ShowProgress


@click.group()
def recruit() -> None:
    """Recruit and pay on Prolific, on MTurk or by a plain link."""


@recruit.command()
@options.study
@click.option("--live", is_flag=True, help="Spend real money. [default: a sandbox or a draft]")
@options.yes
def launch(study: Path, live: bool, yes: bool) -> None:
    """Publish the study's places. Safe to repeat."""
    from ..experiment.recruiting import campaign

    click.echo(campaign.launch(study, options.confirmation(yes), live))


@recruit.command()
@options.study
@click.option(
    "--to", "quota", type=click.IntRange(1, 100_000), help="A new number of usable people."
)
@options.yes
def extend(study: Path, quota: int | None, yes: bool) -> None:
    """Replace the excluded, or raise the quota. Safe to repeat."""
    from ..experiment.recruiting import campaign

    click.echo(campaign.extend(study, options.confirmation(yes), quota))


@recruit.command()
@options.study
def stop(study: Path) -> None:
    """Let nobody else start."""
    from ..experiment.recruiting import campaign

    click.echo(campaign.stop(study))


@recruit.command()
@options.study
@options.as_json
def status(study: Path, as_json: bool) -> None:
    """Count places and people."""
    from ..experiment.recruiting import campaign

    found = campaign.status(study)
    lines = (
        f"{name.capitalize()}: {'none' if value is None else value}"
        for name, value in found.items()
    )
    click.echo(json.dumps(found) if as_json else "\n".join(lines))


@recruit.command()
@options.study
@click.option(
    "--codes",
    type=options.PATH,
    help="For a plain link: a text file or workbook that holds the codes handed in.",
)
@click.option("--was-paid", multiple=True, metavar="PSEUDONYM", help="Settle a bonus in doubt.")
@click.option("--was-not-paid", multiple=True, metavar="PSEUDONYM", help="Send it again.")
@options.yes
def pay(study: Path, codes: Path | None, yes: bool, **settled: tuple[str, ...]) -> None:
    """Approve those who finished and send their bonuses. Safe to repeat."""
    from ..experiment.recruiting import payroll
    from ..experiment.recruiting.codes import read_codes

    text, confirm = read_codes(codes) if codes else "", options.confirmation(yes)
    done = payroll.pay(study, confirm, text, progress=ShowProgress(), **settled)
    # With a link the list is what the experimenter pays from, so it is whole on every run.
    for when, payments in (("recorded earlier", done.earlier if text else []), ("new", done.paid)):
        for payment in payments:
            who = f"{payment.observer} ({payment.submission.entry.assignment})"
            click.echo(f"{who}: {payment.kind} {payment.amount:.2f}, {when}")
    for observer, entry in done.owed_nothing.items():
        click.echo(f"{observer} ({entry.assignment}): finished, and is owed nothing")
    click.echo(f"New payments recorded in {done.database}: {len(done.paid)}")
    for entry in done.unmatched:
        click.echo(f"Not paid, since nobody finished under it: {entry.assignment}. Decide by hand.")
    for observer, entry in done.unconfirmed.items():
        click.echo(f"Finished, but not handed in: {observer} ({entry.assignment})")
    if done.unconfirmed and not text:
        click.echo("Pay again later. Any that timed out or were returned must be settled by hand.")
