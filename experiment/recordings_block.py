"""A task on the experimenter's own recordings, and which of them are played."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np

from ..stimuli.errors import InputError, unknown
from .labels import Labelled, from_folders, from_table
from .paths import existing, with_slashes
from .recordings import Recording
from .settings import MOST_OPTIONS, BlockSettings, plain_name
from .tasks import Block, Task


@dataclass(frozen=True)
class Selection:
    options: tuple[str, ...]
    examples: list[Recording]
    tests: list[Recording]
    source: str  # its name in the design
    decisive: list[Recording]  # a change to any of these is a change of design

    def digest(self, folder: Path) -> str:
        digest = hashlib.sha256()
        for recording in self.decisive:
            digest.update(recording.label.encode() + (folder / recording.file).read_bytes())
        return digest.hexdigest()[:16]


def select(
    name: str,
    settings: BlockSettings,
    folder: Path,
    earlier: Collection[Selection],
    rng: np.random.Generator,
) -> Selection:
    """A table can serve several blocks, since each passes over what `earlier` ones play."""
    source = with_slashes(settings.recordings)
    if existing(folder, settings.recordings, "folder or table of recordings").is_dir():
        labelled = from_folders(folder, source)
        everything = list(chain(*labelled.values()))
        return Selection(*_choose(settings, labelled, rng), settings.recordings, everything)
    taken = {played.file for other in earlier for played in other.examples + other.tests}
    labelled = from_table(folder, source, settings.label_column, settings.options)
    left = {label: [r for r in held if r.file not in taken] for label, held in labelled.items()}
    options, examples, tests = _choose(settings, left, rng)
    # A table may list a whole dataset, which is too much to read at every command.
    return Selection(options, examples, tests, f"{source} in {name}", examples + tests)


def recordings_block(name: str, question: str, chosen: Selection) -> Block:
    task = Task(name, name.capitalize(), question, chosen.options, lambda played: played.label)
    return Block(
        task.label,
        "You will hear a recording, and answer a question about it.",
        (task,),
        lambda count, rng: chosen.tests,
        lambda count, rng: chosen.examples,
        simulated=False,
    )


def _choose(
    settings: BlockSettings, labelled: Labelled, rng: np.random.Generator
) -> tuple[tuple[str, ...], list[Recording], list[Recording]]:
    """Each option equally often. Its first files are examples, and its tests are drawn."""
    options = settings.options or tuple(labelled)
    if not 2 <= len(options) <= MOST_OPTIONS:
        raise InputError(
            f"a task needs 2 to {MOST_OPTIONS} labels, and this has {len(options)} "
            f"({', '.join(options):.80}); choose with options or label_column"
        )
    shown, tested = (list(islice(cycle(options), n)) for n in (settings.examples, settings.clips))
    queues = {}
    for option in options:
        if plain_name(option) not in labelled:
            raise unknown("label", option, labelled)
        held, first = labelled[option], shown.count(option)
        if len(held) < (needed := first + tested.count(option)):
            raise InputError(
                f"{option} has {len(held)} recordings and needs {needed}; lower clips or examples, "
                "or correct that label if it is mistyped"
            )
        drawn = [held[first + index] for index in rng.permutation(len(held) - first)]
        queues[option] = iter(held[:first] + drawn)
    examples, tests = ([next(queues[option]) for option in turns] for turns in (shown, tested))
    return options, examples, tests
