"""Labelled clips from the prior, on disk."""

import csv
import json
from dataclasses import fields
from functools import partial
from pathlib import Path
from timeit import timeit
from typing import Any

import numpy as np

from .audio import wav_bytes
from .bank import bank_digest
from .drop import Drop
from .errors import InputError
from .files import file_digest, replacing
from .parallel import Progress, parallel_map, silent
from .prior import PAPER
from .scenes import EventPrior, scene_of

_BATCH = 20  # clips
_WORTH_PROCESSES = 2  # s of work
_RECORD = "dataset.json"


def dataset_event(prior: EventPrior, seed: int, index: int) -> Any:
    """The event of one clip. It depends on nothing else, so jobs can share the work freely."""
    return prior.sample(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,))))


def dataset_drop(seed: int, index: int) -> Drop:
    return dataset_event(PAPER, seed, index)


def write_dataset(
    folder: Path | str,
    count: int,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    prior: EventPrior = PAPER,
) -> None:
    """Write `count` WAV clips and `labels.csv`. Running it again resumes or extends the set."""
    folder, first = Path(folder), dataset_event(prior, seed, 0)
    first.clip()  # what cannot be rendered is refused before any file
    _claim(folder, count, seed, prior)
    starts = range(0, count, _BATCH)
    batches = (
        [(i, (folder / _name(i)).exists()) for i in range(start, min(start + _BATCH, count))]
        for start in starts
    )
    if jobs is None and count * timeit(first.clip, number=1) < _WORTH_PROCESSES:
        jobs = 1
    # Workers hand the sound back, so those of a cluster need no access to the folder.
    render = partial(_render_batch, prior, seed)
    results = parallel_map(render, batches, len(starts), jobs, scheduler)
    with (
        replacing(folder / "labels.csv") as labels,
        labels.open("w", newline="", encoding="utf-8") as file,
    ):
        table = csv.DictWriter(file, ["file", *first.latents()])
        table.writeheader()
        for start, batch in zip(starts, results, strict=True):
            for row, sound in batch:
                if sound is not None:
                    with replacing(folder / row["file"]) as clip:
                        clip.write_bytes(sound)
                table.writerow(row)
            progress("Rendering clips", start + len(batch), count)


def made_with_other_bank(folder: Path) -> bool:
    """Whether a folder holds a dataset that another bank made."""
    try:
        return json.loads((folder / _RECORD).read_bytes())["bank"] != bank_digest()
    except (OSError, ValueError, LookupError, TypeError):  # it is no dataset of ours
        return False


def _claim(folder: Path, count: int, seed: int, prior: EventPrior) -> None:
    """Refuse a folder in which the labels would not describe the clips."""
    record = folder / _RECORD
    wanted = {"seed": seed, "bank": bank_digest(), "clips": count} | _differences(prior)
    if record.exists():
        found = json.loads(record.read_text(encoding="utf-8"))
        for name in sorted((wanted | found).keys() - {"clips"}):
            if found.get(name) != wanted.get(name):
                was = f"{name} {found[name]}" if name in found else f"the default {name}"
                raise InputError(f"{folder} was made with {was}; use a new folder")
        if found["clips"] > count and (folder / _name(count)).exists():
            raise InputError(f"{folder} already holds more than {count} clips; use a new folder")
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; use a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(record) as new:
        new.write_text(json.dumps(wanted), encoding="utf-8")


def _differences(prior: Any) -> dict[str, str]:
    """How a prior differs from the paper's drop."""
    usual, names = type(prior)(), [field.name for field in fields(prior)]
    changed = {n: str(getattr(prior, n)) for n in names if getattr(prior, n) != getattr(usual, n)}
    if "motion" in changed:
        changed["motion"] = file_digest(prior.motion)
    return changed | ({} if type(prior) is type(PAPER) else {"scene": scene_of(prior)})


def _name(index: int) -> str:
    return f"{index:06d}.wav"


def _render_batch(
    prior: EventPrior, seed: int, batch: list[tuple[int, bool]]
) -> list[tuple[dict, bytes | None]]:
    results = []
    for index, on_disk in batch:
        event = dataset_event(prior, seed, index)
        sound = None if on_disk else wav_bytes(event.clip())
        results.append(({"file": _name(index)} | event.latents(), sound))
    return results
