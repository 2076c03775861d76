"""Commands that run and train models."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from . import options
from .box import train_box
from .progress import ShowProgress


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option(
    "--model",
    help="A name such as unsupervised or fully-supervised, or your own as FILE.py:FUNCTION. "
    "[default: modal; box: tally]",
)
@click.option("--sweeps", type=int, help="Of a sampler. [default: 80; box: 30]")
@click.option("--weights", type=options.PATH, help="From `clonk train`, for a trained model.")
@click.option("--recording", is_flag=True, help="For real sound: any size, level, start and room.")
@click.option("--shapes", metavar="A,B", help="The shapes that it may be. [default: all]")
@click.option(
    "--plot",
    "plots",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Draw each resynthesis.",
)
@options.seed
@options.with_prior
@options.jobs
@options.scheduler
@options.as_json
def infer(
    files: tuple[str, ...],
    model: str | None,
    sweeps: int | None,
    weights: Path | None,
    recording: bool,
    shapes: str | None,
    plots: Path | None,
    prior: Any,
    as_json: bool,
    **run: Any,
) -> int:
    """Say what fell, or what is in the box, from audio files alone."""
    from ..model.infer import infer_files
    from ..model.registry import candidate_shapes, default_model, model_named
    from ..model.verdict import as_line, as_record
    from ..stimuli.dataset import made_with_other_bank
    from ..stimuli.scenes import scene_of

    if scene_of(prior) != "drop" and (recording or plots or shapes):
        raise click.UsageError("--recording, --shapes and --plot are for drops; leave them out")
    if recording and model not in (None, "recording"):
        raise click.UsageError("--recording has a model of its own; leave out --model")
    name = "recording" if recording else model or default_model(scene_of(prior))
    if shapes is not None and name != "recording" and ":" not in name:
        prior, shapes = replace(prior, shapes=candidate_shapes(shapes)), None
    listener = model_named(name, sweeps, prior, strict=True, weights=weights, shapes=shapes)
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
    for folder in filter(made_with_other_bank, dict.fromkeys(Path(file).parent for file in files)):
        click.echo(f"clonk: {folder} was made with another bank than the model uses", err=True)
    status, drawn = 0, set[Path]()
    results = infer_files(files, listener, progress=ShowProgress(), **run)
    for file, result in zip(files, results, strict=True):
        if isinstance(result, Exception):
            click.echo(f"clonk: {result}", err=True)
            status = 1
            continue
        record = {"file": file, "model": name} | as_record(result, prior)
        click.echo(json.dumps(record) if as_json else f"{file}: {as_line(result)}")
        if plots and result.states and "material" not in result.unknown:
            from ..analysis.resynthesis import plot_resynthesis

            stem = Path(file).stem
            path = plots / f"{stem}.png"
            drawn.add(path := plots / f"{stem}-{len(drawn)}.png" if path in drawn else path)
            plot_resynthesis(Path(file), result, path)
            click.echo(f"Plot: {path}", err=True)
    return status


@click.command()
@click.argument("model")
@click.option("-o", "--output", type=options.PATH, help="[default: training; box: the cache]")
@click.option(
    "--network", help="For the drop: spectral, or soundnet, the paper's. [default: spectral]"
)
@click.option(
    "--clips", type=click.IntRange(2), help="[default: as for the weights that ship; box: 400]"
)
@click.option("--passes", type=click.IntRange(1), help="Over the clips.")
@click.option("--sweeps", type=click.IntRange(1), help="Of the sampler that labels the clips.")
@click.option(
    "--pretrained",
    metavar="FILE|none",
    help="The VGGish weights that the box's network starts from. [default: downloaded if possible]",
)
@options.seed
@options.with_prior
@options.jobs
def train(model: str, output: Path | None, prior: Any, **recipe: Any) -> None:
    """Train a model. It resumes.

    MODEL is fully-supervised, weakly-supervised, self-supervised or recording for the drop, and
    network for --scene box.
    """
    from ..model.networks.train import train as train_network
    from ..stimuli.prior import PAPER
    from ..stimuli.scenes import scene_of

    given = {name: value for name, value in recipe.items() if value is not None}
    if scene_of(prior) == "box":
        if model.lower() not in ("network", "hybrid") or given.keys() & {"network", "sweeps"}:
            raise click.UsageError("the box trains `network` alone, without --network or --sweeps")
        train_box(prior, output, **given)
        return
    if model.lower() in ("network", "hybrid") or "pretrained" in given or prior != PAPER:
        raise click.UsageError("that is for the box's network; add --scene box")
    file = train_network(
        model.lower(), output or Path("training"), progress=ShowProgress(), **given
    )
    click.echo(f"Wrote {file}. Use it with: clonk infer FILE --model {model} --weights {file}")


COMMANDS = (infer, train)
