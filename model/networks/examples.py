"""Training clips, streamed from the engine. Their features and labels are kept, in shards."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...stimuli.drop import Drop
from ...stimuli.fall import fall
from ...stimuli.files import replacing
from ...stimuli.materials import PAPER_MATERIALS
from ...stimuli.parallel import Progress, parallel_map
from ...stimuli.prior import PAPER
from ...stimuli.render import sound
from ..infer import infer
from ..recording.everyday import everyday_clip
from ..recording.material import material_features
from ..unsupervised import Unsupervised
from .outputs import coarse_labels, full_labels
from .spectral import spectral_features

_CLIPS_PER_FALL = 4  # another modulus or damping needs no new rigid-body simulation
_NEAR_MATERIALS = 1 / 8  # of the falls; a study's material clips lie outside Table 2
_SHARD, _SAMPLED_SHARD = 1000, 40  # clips


def training_clips(seed: int, first: int) -> Iterator[tuple[Drop, np.ndarray]]:
    """An endless stream from its clip `first` on. `clonk dataset` writes none of these."""
    for index in itertools.count(first // _CLIPS_PER_FALL):
        rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index, 1)))
        fallen, near = PAPER.sample(rng), rng.random() < _NEAR_MATERIALS
        fallen = fallen.made_of(PAPER.sample_near(rng)) if near else fallen
        impacts = fall(fallen)
        for position in range(index * _CLIPS_PER_FALL, (index + 1) * _CLIPS_PER_FALL):
            other = PAPER.sample_near(rng, fallen.material) if near else PAPER.sample(rng).constants
            if position >= first:
                drop = fallen.made_of(replace(other, restitution=fallen.restitution))
                yield drop, sound(drop, impacts)


def examples(
    folder: Path, source: str, count: int, seed: int, jobs: int | None, progress: Progress
) -> dict[str, np.ndarray]:
    """`features` and labels of a stream's first clips, making those that are not yet kept.

    The source is "truth" or "everyday", or else the number of sweeps after which the sampler's
    estimates stand in for the truth.
    """
    size = min(_SAMPLED_SHARD if source.isdigit() else _SHARD, count)
    files = {i: folder / f"seed{seed}-{source}-{i}-{size}.npz" for i in range(0, count, size)}
    missing = [first for first, file in files.items() if not file.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    made = parallel_map(partial(_shard, source, seed, size), missing, len(missing), jobs)
    for done, (first, shard) in enumerate(zip(missing, made, strict=True), 1):
        with replacing(files[first]) as new, new.open("wb") as file:
            np.savez(file, allow_pickle=False, **shard)
        progress("Making examples", min((len(files) - len(missing) + done) * size, count), count)
    shards = [_read(file) for file in files.values()]
    return {name: np.concatenate([shard[name] for shard in shards])[:count] for name in shards[0]}


def _shard(source: str, seed: int, size: int, first: int) -> dict[str, np.ndarray]:
    rows = []
    if source == "everyday":
        for index in range(first, first + size):
            label = np.eye(len(PAPER_MATERIALS))[index % len(PAPER_MATERIALS)]
            rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index, 2)))
            clip = everyday_clip(list(PAPER_MATERIALS)[label.argmax()], rng)
            rows.append({"features": material_features(clip), "material": label})
    else:
        for drop, clip in itertools.islice(training_clips(seed, first), size):
            if source != "truth":
                drop = infer(clip, Unsupervised(int(source)), seed).estimate
            labels = {"full": full_labels(drop), "coarse": coarse_labels(drop)}
            rows.append({"features": spectral_features(clip)} | labels)
    return {name: np.array([row[name] for row in rows], np.float16) for name in rows[0]}


def _read(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as shard:
        return dict(shard)
