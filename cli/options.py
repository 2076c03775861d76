"""Arguments and options that several commands share."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)

study = click.argument("study", type=PATH)
jobs = click.option("--jobs", type=click.IntRange(1), help="Processes. [default: all cores]")
seed = click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
host = click.option("--host", default="127.0.0.1", show_default=True, help="Address to serve on.")
port = click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
yes = click.option("--yes", is_flag=True, help="Confirm without being asked.")

_SCENE: dict[str, Any] = {
    "balls": {"type": int, "help": "In the box, 1 to 5. [default: any number]"},
    "setting": {"help": "ideal, as in the papers, or tabletop for hand-sized things."},
    "motion": {"metavar": "FILE", "help": "The box's motion capture. [default: a generated shake]"},
    "up": {"help": "That file's vertical axis, y or z. [default: z; y from OptiTrack Motive]"},
    "reverberation": {"type": float, "help": "The room's RT60, s."},
    "noise": {"type": float, "help": "RMS of background noise, dB relative to full scale."},
}


def with_prior(command: Callable[..., Any], only: str | None = None) -> Callable[..., Any]:
    """Adds the options that describe a scene, and hands the command their `prior` instead."""
    choice = {"default": "drop", "show_default": True, "help": "drop or box."}
    size = {"type": float, "help": "A dropped solid's longest extent, m. [default: 0.5]"}
    added = _SCENE if only else {"scene": choice, "size": size} | _SCENE

    @wraps(command)
    def run(**given: Any) -> Any:
        from ..stimuli.scenes import scene_prior

        chosen: Any = {"scene": only} | {name: given.pop(name) for name in added}
        words = {name: chosen[name].lower() for name in ("scene", "setting", "up") if chosen[name]}
        return command(prior=scene_prior(**chosen | words), **given)

    for name, how in reversed(added.items()):
        run = click.option(f"--{name}", **how)(run)
    return run


with_box_prior = partial(with_prior, only="box")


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
