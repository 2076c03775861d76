"""Commands that make sounds."""

from pathlib import Path
from typing import Any

import click

from . import options
from .progress import ShowProgress


@click.command()
@click.option("-o", "--output", type=options.PATH, required=True, help="The WAV file to write.")
@click.option(
    "--shape", required=True, help="A primitive such as cube, or an STL, OBJ or PLY file."
)
@click.option("--material", help="steel, ceramic, polystyrene, wood, bronze or aluminum.")
@click.option("--specific-modulus", type=float, help="Young's modulus over density, m²/s².")
@click.option("--alpha", type=float, help="Stiffness damping, s.")
@click.option("--beta", type=float, help="Mass damping, 1/s.")
@click.option("--height", type=float, help="Of the centre of mass at release, m.")
@click.option("--restitution", type=float, help="From 0 to 0.99.")
@click.option("--size", type=float, help="The longest extent, m. [default: 0.5]")
@click.option("--density", type=float, help="kg/m³; heard only on the tabletop.")
@click.option("--poisson-ratio", type=float, help="Any but 0.3 is solved on first use.")
@click.option(
    "--setting",
    type=click.Choice(["ideal", "tabletop"], case_sensitive=False),
    help="[default: tabletop if the solid's own modes are too high to hear]",
)
@click.option("--reverberation", type=float, help="The room's RT60, s.")
@click.option("--noise", type=float, help="RMS of background noise, dB relative to full scale.")
@click.option("--energy", default=1.0, help="Keep each impact's modes up to this share, as in 0.9.")
@click.option("--cutoff", default=-160.0, help="Stop a mode at this level, as in -60 (dB).")
@click.option("--plot", is_flag=True, help="Also draw the drop, in a PNG of the same name.")
@options.seed
def render(output: Path, energy: float, cutoff: float, plot: bool, **given: Any) -> None:
    """Render one drop. The seed draws whatever is not given."""
    from ..stimuli import render as engine
    from ..stimuli.audio import check_clip_path, write_clip
    from ..stimuli.prior import choose_drop

    check_clip_path(output)
    shortcuts = engine.Shortcuts(energy, cutoff)
    given = {name: value for name, value in given.items() if value is not None}
    drop = choose_drop(progress=ShowProgress(), **given)
    samples = engine.render(drop, shortcuts)
    write_clip(output, samples)
    line = _line(output, drop.latents() | {"material": given.get("material", drop.material)})
    click.echo(line if drop.setting == "ideal" else f"{line} on the tabletop")
    if plot:
        from ..analysis.scene_plot import plot_drop

        plot_drop(drop, samples, output.with_suffix(".png"))
        click.echo(f"Plot: {output.with_suffix('.png')}")


@click.command()
@click.option("-n", "count", type=click.IntRange(1, 10**7), required=True, help="How many clips.")
@click.option("-o", "--output", type=options.PATH, required=True, help="The folder to fill.")
@options.seed
@options.scene
@options.jobs
@options.scheduler
def dataset(count: int, output: Path, seed: int, jobs: int | None, scheduler: str | None) -> None:
    """Write clips from the prior, and labels.csv."""
    from ..stimuli.dataset import write_dataset

    write_dataset(output, count, seed, jobs, scheduler, ShowProgress())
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


def _line(file: Path | str, latents: dict[str, Any]) -> str:
    return (
        "{file}: {shape}, {material}, from {height:.2f} m (specific modulus "
        "{specific_modulus:.3g}, alpha {alpha:.2g}, beta {beta:.3g}, restitution {restitution:.2f})"
    ).format(file=file, **latents)


COMMANDS = (render, dataset, bank)
