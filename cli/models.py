"""Commands that run and train models."""

import json
from pathlib import Path
from typing import Any

import click

from . import options
from .sounds import _line


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--model", default="unsupervised", show_default=True)
@click.option("--sweeps", type=int, help="Of the sampler. [default: 80]")
@options.seed
@options.scene
@options.jobs
@options.scheduler
@options.as_json
def infer(files: tuple[str, ...], model: str, sweeps: int | None, as_json: bool, **run: Any) -> int:
    """Say what fell, from audio files alone."""
    from ..model.infer import infer_files
    from ..model.registry import model_named
    from ..stimuli.dataset import made_with_other_bank

    for folder in filter(made_with_other_bank, dict.fromkeys(Path(file).parent for file in files)):
        click.echo(f"clonk: {folder} was made with another bank than the model uses", err=True)
    status = 0
    for file, result in zip(
        files, infer_files(files, model_named(model, sweeps), **run), strict=True
    ):
        if isinstance(result, Exception):
            click.echo(f"clonk: {result}", err=True)
            status = 1
        elif as_json:
            about = {"model": model, "distance": result.distances[-1]}
            click.echo(json.dumps({"file": file} | result.estimate.latents() | about))
        else:
            click.echo(_line(file, result.estimate.latents()))
    return status


COMMANDS = (infer,)
