"""Commands on single sounds: making them and inferring what made them."""

import json
from pathlib import Path
from typing import Any

import click

from . import options
from .progress import ShowProgress


@click.command()
@click.option("-o", "--output", type=options.PATH, required=True, help="The WAV file to write.")
@click.option("--shape", required=True, help="One of the 14 primitives, such as cube or torus.")
@click.option("--material", help="steel, ceramic, polystyrene, wood, bronze or aluminum.")
@click.option("--specific-modulus", type=float, help="Young's modulus over density, m²/s².")
@click.option("--alpha", type=float, help="Stiffness damping, s.")
@click.option("--beta", type=float, help="Mass damping, 1/s.")
@click.option("--height", type=float, help="Of the centre of mass at release, m.")
@click.option("--restitution", type=float, help="From 0 to 0.99.")
@click.option("--size", type=float, help="The longest extent, m. [default: 0.5]")
@options.seed
def render(output: Path, **given: Any) -> None:
    """Render one drop. The seed draws whatever is not given."""
    from ..stimuli import render as engine
    from ..stimuli.audio import write_clip
    from ..stimuli.drop import choose_drop

    given = {k: v.lower() if isinstance(v, str) else v for k, v in given.items() if v is not None}
    drop = choose_drop(**given)
    write_clip(output, engine.render(drop))
    click.echo(_line(output, drop.latents() | {"material": given.get("material", drop.material)}))


@click.command()
@click.option("-n", "count", type=click.IntRange(1, 10**7), required=True, help="How many clips.")
@click.option("-o", "--output", type=options.PATH, required=True, help="The folder to fill.")
@options.seed
@options.scene
@options.jobs
def dataset(count: int, output: Path, seed: int, jobs: int | None) -> None:
    """Write clips from the prior, and labels.csv."""
    from ..stimuli.dataset import write_dataset

    write_dataset(output, count, seed, jobs, ShowProgress())
    click.echo(f"Wrote {count} clips and {output / 'labels.csv'}")


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--model", default="unsupervised", show_default=True)
@click.option("--sweeps", type=int, help="Of the sampler. [default: 80]")
@options.seed
@options.scene
@options.jobs
@options.as_json
def infer(
    files: tuple[str, ...],
    model: str,
    sweeps: int | None,
    seed: int,
    jobs: int | None,
    as_json: bool,
) -> int:
    """Say what fell, from audio files alone."""
    from ..model.infer import infer_files, model_named

    status = 0
    results = infer_files(files, model_named(model, sweeps), seed, jobs)
    for file, result in zip(files, results, strict=True):
        if isinstance(result, Exception):
            click.echo(f"clonk: {result}", err=True)
            status = 1
        elif as_json:
            about = {"model": model, "distance": result.distances[-1]}
            click.echo(json.dumps({"file": file} | result.estimate.latents() | about))
        else:
            click.echo(_line(file, result.estimate.latents()))
    return status


@click.command()
@click.option("-o", "--output", type=options.PATH, help="[default: the installed bank]")
@click.option("--shape", "shapes", multiple=True, help="Solve only this shape. Can be repeated.")
@options.jobs
def bank(output: Path | None, shapes: tuple[str, ...], jobs: int | None) -> None:
    """Solve the primitives that a bank folder lacks."""
    from ..stimuli.bank import BANK
    from ..stimuli.bank_build import build_bank

    solved = build_bank(output or BANK, list(shapes), jobs, ShowProgress())
    click.echo(f"Solved {len(solved)} shapes that {output or BANK} lacked")


def _line(file: Path | str, latents: dict[str, Any]) -> str:
    return (
        "{file}: {shape}, {material}, from {height:.2f} m (specific modulus "
        "{specific_modulus:.3g}, alpha {alpha:.2g}, beta {beta:.3g}, restitution {restitution:.2f})"
    ).format(file=file, **latents)


COMMANDS = (render, dataset, infer, bank)
