"""Forced-choice tasks that an experimenter defines: on a latent, or on their own recordings."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.errors import InputError, unknown
from ..stimuli.prior import MODULI, TABLE_2, Prior, Range
from .blocks import Block, Sampler, over_classes
from .recordings import Recording
from .settings import BlockSettings, plain_name
from .tasks import Task

_AUDIO = (".wav", ".flac", ".ogg", ".mp3")


def own_block(name: str, settings: BlockSettings, prior: Prior, folder: Path) -> Block:
    try:
        if settings.recordings:
            return _recordings_block(name, settings, folder)
        if len(settings.options) < 2:
            raise InputError("give at least two options")
        build = _shape_choice if settings.latent == "shape" else _latent_choice
        task, drops = build(name, settings, prior)
    except InputError as error:
        raise InputError(f"in [blocks.{name}], {error}") from None
    instructions = "You will hear an object fall and bounce, and answer a question about it."
    return Block(task.label, instructions, (task,), drops, drops)


def recordings_digest(shelf: Path) -> str:
    digest = hashlib.sha256()
    for label, files in _labelled(shelf).items():
        for file in files:
            digest.update(label.encode() + file.read_bytes())
    return digest.hexdigest()[:16]


def _shape_choice(name: str, settings: BlockSettings, prior: Prior) -> tuple[Task, Sampler]:
    options = settings.options
    for option in options:
        if option not in prior.shapes:
            raise unknown("shape", option, prior.shapes)

    def drops(count: int, rng: np.random.Generator) -> list[Drop]:
        return [prior.sample(rng, shape) for shape in islice(cycle(options), count)]

    def answer(drop: Drop) -> str:
        """The option with the same shape, or else the one that shares most attributes."""

        def likeness(option: str) -> tuple[bool, int]:
            a, b = prior.shapes[option], prior.shapes[drop.shape]
            return option == drop.shape, (a.edge == b.edge) + (a.curved == b.curved) + (
                a.pointy == b.pointy
            )

        return max(options, key=likeness)

    return Task(name, name.capitalize(), settings.question, options, answer), drops


def _latent_choice(name: str, settings: BlockSettings, prior: Prior) -> tuple[Task, Sampler]:
    latent, options = str(settings.latent), settings.options
    whole = (TABLE_2 | {"height": prior.heights, "specific_modulus": Range(MODULI[0], MODULI[-1])})[
        latent
    ]
    boundaries = settings.boundaries or [whole.at(i / len(options)) for i in range(1, len(options))]
    edges = [whole.low, *boundaries, whole.high]
    if len(boundaries) != len(options) - 1 or any(a >= b for a, b in pairwise(edges)):
        raise InputError(
            f"boundaries must be {len(options) - 1} rising values between {whole.low:g} and "
            f"{whole.high:g}, one between each two options"
        )

    def option_of(value: float) -> str:
        return options[bisect_right(boundaries, value)]

    # Models know the ten moduli, so those are the ones that fall.
    moduli = {option: [m for m in MODULI if option_of(m) == option] for option in options}
    if latent == "specific_modulus" and not all(moduli.values()):
        raise InputError("each option must hold one of the ten moduli; move the boundaries apart")
    spans = {o: Range(a, b, whole.log) for o, (a, b) in zip(options, pairwise(edges), strict=True)}
    task = Task(
        name, name.capitalize(), settings.question, options, lambda d: option_of(getattr(d, latent))
    )

    def draw(option: str, rng: np.random.Generator) -> dict:
        if latent == "specific_modulus":
            return {latent: float(rng.choice(moduli[option]))}
        return {latent: spans[option].at(rng.random())}

    def drops(count: int, rng: np.random.Generator) -> list[Drop]:
        return [
            replace(d, **draw(option, rng)) for option, d in over_classes(prior, task, count, rng)
        ]

    return task, drops


def _recordings_block(name: str, settings: BlockSettings, folder: Path) -> Block:
    labelled = _labelled(folder / settings.recordings)
    options = settings.options or tuple(labelled)
    for option in options:
        if option not in labelled:
            raise unknown("folder of recordings", option, labelled)
    if not 2 <= len(options) <= 14:
        raise InputError(
            f"{folder / settings.recordings} needs 2 to 14 folders of sounds, one for each answer"
        )
    shown, tested = (list(islice(cycle(options), n)) for n in (settings.examples, settings.clips))
    for option in options:
        if len(labelled[option]) < (needed := (shown + tested).count(option)):
            raise InputError(
                f"{option} has {len(labelled[option])} recordings and needs {needed}; "
                "lower clips or examples"
            )

    def choose(labels: list[str], pools: dict[str, Sequence[Path]]) -> list[Recording]:
        unused = {option: iter(pool) for option, pool in pools.items()}
        files = [(next(unused[label]), label) for label in labels]
        return [
            Recording(f"{settings.recordings}/{f.parent.name}/{f.name}", label)
            for f, label in files
        ]

    def examples(count: int, rng: np.random.Generator) -> list[Recording]:
        return choose(shown, dict(labelled))

    def tests(count: int, rng: np.random.Generator) -> list[Recording]:
        left = {option: labelled[option][shown.count(option) :] for option in options}
        return choose(
            tested,
            {o: [files[i] for i in rng.permutation(len(files))] for o, files in left.items()},
        )

    task = Task(
        name, name.capitalize(), settings.question, options, lambda recording: recording.label
    )
    instructions = "You will hear a recording, and answer a question about it."
    return Block(task.label, instructions, (task,), tests, examples, simulated=False)


def _labelled(shelf: Path) -> dict[str, list[Path]]:
    """Audio files by the name of the folder that holds them."""
    if not shelf.is_dir():
        raise InputError(f"there is no folder {shelf}; paths start from the study's folder")
    labelled: dict[str, list[Path]] = {}
    for file in sorted(shelf.glob("*/*")):
        hidden = file.name.startswith(".") or file.parent.name.startswith((".", "__"))
        if file.suffix.lower() in _AUDIO and not hidden:
            labelled.setdefault(plain_name(file.parent.name), []).append(file)
    return labelled
