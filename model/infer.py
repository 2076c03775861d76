"""Running a model on samples or on files."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ..stimuli.audio import RATE, read_clip
from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, parallel_map, silent
from .inference import Inference, Model
from .own import OwnModel
from .registry import model_from

_SHORTEST = 0.02  # s


def infer(
    samples: np.ndarray | Path | str, model: Model | str | None = None, seed: int = 0
) -> Inference:
    """What a model makes of mono samples at 44.1 kHz, or of an audio file.

    Its random stream comes from `seed` and the samples. The result is therefore repeatable, and
    unrelated to the stream that made the clip even where the two seeds are equal.
    """
    heard = read_clip(samples) if isinstance(samples, Path | str) else samples
    samples = np.ascontiguousarray(heard, dtype=np.float32)
    if samples.ndim != 1 or not np.isfinite(samples).all():
        raise InputError("samples must be a one-dimensional array of finite numbers")
    if len(samples) < _SHORTEST * RATE:
        return Inference((), poor_fit=f"it is shorter than {_SHORTEST} s")
    if not np.ptp(samples) > 0:
        return Inference((), poor_fit="it is silent")
    entropy = int.from_bytes(hashlib.sha256(samples.data).digest())
    model = model_from(model)
    # BLAS rounds differently with each number of threads, and is slower with more on small work.
    with threadpool_limits(1, "blas"):
        return model(samples, np.random.default_rng([seed, entropy]))


def infer_files(
    files: Sequence[Path | str] | Path,
    model: Model | str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Iterator[Inference | InputError]:
    """Yield a result for each file in turn. A bad file yields its error, and the rest go on.

    The files are read here, so a worker gets samples and nothing else. A model with a
    `prepare` method does there, once and with `progress`, the work that serves all clips.
    A function in memory runs in this process unless `jobs` is given: not every one can be sent.
    """
    files, model = [files] if isinstance(files, Path | str) else files, model_from(model)
    if isinstance(model, OwnModel) and callable(model.function):
        jobs = jobs or 1
    if files and (prepare := getattr(model, "prepare", None)):
        prepare(jobs, progress)
    results = parallel_map(
        partial(_attempt, model, seed), map(_read, files), len(files), jobs, scheduler
    )
    for file, result in zip(files, results, strict=True):
        yield InputError(f"{file}: {result}") if isinstance(result, str) else result


def _read(file: Path | str) -> np.ndarray | str:
    try:
        return read_clip(file)
    except InputError as error:
        return str(error)
    except OSError as error:
        return str(error.strerror)


def _attempt(model: Model, seed: int, samples: np.ndarray | str) -> Inference | str:
    try:
        return samples if isinstance(samples, str) else infer(samples, model, seed)
    except InputError as error:
        return str(error)
