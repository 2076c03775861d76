"""Labelled clips from the prior, on disk."""

import csv
import json
from functools import partial
from pathlib import Path

import numpy as np

from .audio import write_clip
from .bank import bank_digest
from .drop import Drop, sample_drop
from .errors import InputError
from .files import replacing
from .parallel import Progress, parallel_map, silent
from .render import render

_BATCH = 250  # clips; fewer are not worth starting a process for


def dataset_drop(seed: int, index: int) -> Drop:
    """The drop of one clip. It depends on nothing else, so jobs can share the work freely."""
    return sample_drop(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,))))


def write_dataset(
    folder: Path, count: int, seed: int = 0, jobs: int | None = None, progress: Progress = silent
) -> None:
    """Write `count` WAV clips and `labels.csv`. Running it again resumes or extends the set."""
    _claim(folder, count, seed)
    batches = [range(start, min(start + _BATCH, count)) for start in range(0, count, _BATCH)]
    results = parallel_map(partial(_write_batch, folder, seed), batches, len(batches), jobs)
    with (
        replacing(folder / "labels.csv") as labels,
        labels.open("w", newline="", encoding="utf-8") as file,
    ):
        table = csv.DictWriter(file, ["file", *dataset_drop(seed, 0).latents()])
        table.writeheader()
        for batch, rows in zip(batches, results, strict=True):
            table.writerows(rows)
            progress("Rendering clips", batch.stop, count)


def _claim(folder: Path, count: int, seed: int) -> None:
    """Refuse a folder in which the labels would not describe the clips."""
    record = folder / "dataset.json"
    wanted = {"seed": seed, "bank": bank_digest(), "clips": count}
    if record.exists():
        found = json.loads(record.read_text(encoding="utf-8"))
        for name in ("seed", "bank"):
            if found[name] != wanted[name]:
                raise InputError(f"{folder} was made with {name} {found[name]}; use a new folder")
        if found["clips"] > count and (folder / _name(count)).exists():
            raise InputError(f"{folder} already holds more than {count} clips; use a new folder")
    elif folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; use a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(record) as new:
        new.write_text(json.dumps(wanted), encoding="utf-8")


def _name(index: int) -> str:
    return f"{index:06d}.wav"


def _write_batch(folder: Path, seed: int, indices: range) -> list[dict]:
    rows = []
    for index in indices:
        drop, path = dataset_drop(seed, index), folder / _name(index)
        if not path.exists():
            write_clip(path, render(drop))
        rows.append({"file": path.name} | drop.latents())
    return rows
