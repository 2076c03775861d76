"""The `clonk` command."""

import atexit
import gc
import sys

import click

from ..stimuli.errors import InputError
from . import analyse, models, recruit, reproduce, sounds, studies


@click.group(
    commands=[
        *studies.COMMANDS,
        *analyse.COMMANDS,
        recruit.recruit,
        *sounds.COMMANDS,
        *models.COMMANDS,
        reproduce.reproduce,
    ]
)
@click.version_option(package_name="clonk")
def clonk() -> None:
    """Listening experiments on physically simulated sounds. Try `clonk demo`."""


def main() -> None:
    """Run a command. A user's mistake ends in one line and a non-zero exit."""
    # Imports make many objects that last. Looking for garbage among them as often as usual, and
    # again at the exit, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(clonk.main(prog_name="clonk", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        message, status = error.format_message(), 2
    except click.Abort:
        message, status = "interrupted; run the same command to go on", 130
    except InputError as error:
        message, status = str(error), 1
    except OSError as error:
        message, status = f"{error.filename}: {error.strerror}" if error.filename else str(error), 1
    click.echo(f"clonk: {message}", err=True)
    sys.exit(status)
