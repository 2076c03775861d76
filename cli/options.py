"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

PATH = click.Path(path_type=Path)

study = click.argument("study", type=PATH)
jobs = click.option("--jobs", type=click.IntRange(1), help="Processes. [default: all cores]")
seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
host = click.option("--host", default="127.0.0.1", show_default=True, help="Address to serve on.")
port = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
scene = click.option("--scene", type=click.Choice(["drop"]), default="drop", expose_value=False)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
yes = click.option("--yes", is_flag=True, help="Confirm without being asked.")


def confirmation(given: bool) -> Callable[[str], bool]:
    """Shows what is about to happen, and asks unless --yes was `given`."""

    def confirm(statement: str) -> bool:
        click.echo(statement)
        try:
            return given or click.confirm("Go on?")
        except click.Abort:  # nobody is there to ask
            click.echo()
            return False

    return confirm
