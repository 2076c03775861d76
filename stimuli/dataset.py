"""Labelled clips from the prior, on disk."""

import csv
import json
from functools import partial
from pathlib import Path

import numpy as np

from .audio import wav_bytes
from .bank import bank_digest
from .drop import Drop
from .errors import InputError
from .files import replacing
from .parallel import Progress, parallel_map, silent
from .prior import PAPER
from .render import render

_BATCH = 20  # clips
_WORTH_PROCESSES = 250  # clips
_RECORD = "dataset.json"


def dataset_drop(seed: int, index: int) -> Drop:
    """The drop of one clip. It depends on nothing else, so jobs can share the work freely."""
    return PAPER.sample(np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,))))


def write_dataset(
    folder: Path,
    count: int,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> None:
    """Write `count` WAV clips and `labels.csv`. Running it again resumes or extends the set."""
    _claim(folder, count, seed)
    starts = range(0, count, _BATCH)
    batches = (
        [(i, (folder / _name(i)).exists()) for i in range(start, min(start + _BATCH, count))]
        for start in starts
    )
    jobs = 1 if count < _WORTH_PROCESSES else jobs
    # Workers hand the sound back, so those of a cluster need no access to the folder.
    results = parallel_map(partial(_render_batch, seed), batches, len(starts), jobs, scheduler)
    with (
        replacing(folder / "labels.csv") as labels,
        labels.open("w", newline="", encoding="utf-8") as file,
    ):
        table = csv.DictWriter(file, ["file", *dataset_drop(seed, 0).latents()])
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


def _claim(folder: Path, count: int, seed: int) -> None:
    """Refuse a folder in which the labels would not describe the clips."""
    record = folder / _RECORD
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


def _render_batch(seed: int, batch: list[tuple[int, bool]]) -> list[tuple[dict, bytes | None]]:
    results = []
    for index, on_disk in batch:
        drop = dataset_drop(seed, index)
        sound = None if on_disk else wav_bytes(render(drop))
        results.append(({"file": _name(index)} | drop.latents(), sound))
    return results
