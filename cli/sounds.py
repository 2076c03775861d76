"""Commands that make sounds."""

from pathlib import Path
from typing import Any

import click

from . import options
from .progress import ShowProgress


@click.command()
@click.option("-o", "--output", type=options.PATH, required=True, help="The WAV file to write.")
@click.option("--shape", help="A primitive such as cube, or an STL, OBJ or PLY file.")
@click.option(
    "--material",
    "--materials",
    multiple=True,
    callback=lambda _, __, names: "+".join(names) or None,
    help="steel, ceramic, polystyrene, wood, bronze or aluminum. "
    "For the box, one of the last four for each ball, as in bronze+wood.",
)
@click.option("--specific-modulus", type=float, help="Young's modulus over density, m²/s².")
@click.option("--alpha", type=float, help="Stiffness damping, s.")
@click.option("--beta", type=float, help="Mass damping, 1/s.")
@click.option("--height", type=float, help="Of the centre of mass at release, m.")
@click.option("--restitution", type=float, help="From 0 to 0.99.")
@click.option("--density", type=float, help="kg/m³; heard only on the tabletop.")
@click.option("--poisson-ratio", type=float, help="Any but 0.3 is solved on first use.")
@click.option("--energy", type=float, help="Keep each impact's modes up to this share, as in 0.9.")
@click.option("--cutoff", type=float, help="Stop a mode at this level, as in -60 (dB).")
@click.option("--plot", is_flag=True, help="Also draw the drop, in a PNG of the same name.")
@options.seed
@options.with_prior
def render(output: Path, prior: Any, seed: int, **given: Any) -> None:
    """Render one drop, or one shake of the box. The seed draws whatever is not given.

    A solid whose own modes are too high to hear falls on the tabletop, unless --setting is given.
    """
    from ..stimuli.audio import check_clip_path
    from ..stimuli.scenes import scene_of

    check_clip_path(output)
    given = {
        name: value for name, value in given.items() if value is not None and value is not False
    }
    own_options: Any = {"drop": _render_drop, "box": _render_shake}
    own_options.get(scene_of(prior), _render_draw)(output, prior, seed, **given)


def _render_draw(output: Path, prior: Any, seed: int, *chosen: Any, **others: Any) -> None:
    import numpy as np

    from ..stimuli.audio import write_clip

    for name in others:
        raise click.UsageError(f"--{name.replace('_', '-')} is for drops; leave it out")
    event = prior.sample(np.random.default_rng(seed), *chosen)
    write_clip(output, event.clip())
    click.echo(f"{output}: {event.describe()}")


def _render_shake(output: Path, prior: Any, seed: int, material: str = "", **others: Any) -> None:
    from ..stimuli.box.shake import count_of, parted

    materials = parted(material)
    if len(materials) == 1:
        materials *= prior.balls or 1
    if materials and prior.balls not in (None, len(materials)):
        raise click.UsageError(f"{material} is {count_of(len(materials))}; leave out --balls")
    _render_draw(output, prior, seed, materials, **others)
    click.echo(f"Motion: {prior.motion or 'a generated shake'}")


def _render_drop(output: Path, prior: Any, seed: int, plot: bool = False, **given: Any) -> None:
    from ..stimuli import render as engine
    from ..stimuli.audio import write_clip
    from ..stimuli.prior import choose_drop

    shortcuts = engine.Shortcuts(**{n: given.pop(n) for n in ("energy", "cutoff") if n in given})
    if click.get_current_context().params["setting"]:
        given["setting"] = prior.setting
    scene = {"size": prior.size, "reverberation": prior.reverberation, "noise": prior.noise}
    drop = choose_drop(seed, progress=ShowProgress(), **scene, **given)
    samples = engine.render(drop, shortcuts)
    write_clip(output, samples)
    line = f"{output}: {drop.describe(given.get('material'))}"
    click.echo(line if drop.setting == "ideal" else f"{line} on the tabletop")
    if plot:
        from ..analysis.scene_plot import plot_drop

        plot_drop(drop, samples, output.with_suffix(".png"))
        click.echo(f"Plot: {output.with_suffix('.png')}")


@click.command()
@click.option("-n", "count", type=click.IntRange(1, 10**7), required=True, help="How many clips.")
@click.option("-o", "--output", type=options.PATH, required=True, help="The folder to fill.")
@options.seed
@options.with_prior
@options.jobs
@options.scheduler
def dataset(count: int, output: Path, **run: Any) -> None:
    """Write clips from the prior, and labels.csv."""
    from ..stimuli.dataset import write_dataset

    write_dataset(output, count, progress=ShowProgress(), **run)
    click.echo(f"Wrote {count} clips and {output / 'labels.csv'}")


@click.command()
@click.option("-o", "--output", type=options.PATH, default="bank", show_default=True)
@click.option("--shape", "shapes", multiple=True, help="Solve only this shape. Can be repeated.")
@options.jobs
def bank(output: Path, shapes: tuple[str, ...], jobs: int | None) -> None:
    """Solve the primitives anew into a folder, resuming if it holds some."""
    from ..stimuli.bank import build_bank

    solved = build_bank(output, shapes, jobs, ShowProgress())
    click.echo(f"Solved {solved} shapes into {output}. To use a whole bank, set CLONK_BANK to it.")


COMMANDS = (render, dataset, bank)
