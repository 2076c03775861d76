"""Models by name, and running one on samples or on files."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..stimuli.audio import read_clip
from ..stimuli.errors import InputError, unknown
from ..stimuli.parallel import parallel_map
from ..stimuli.prior import PAPER, Prior
from .inference import Inference
from .unsupervised import Unsupervised

Model = Callable[[np.ndarray, np.random.Generator], Inference]

# Each takes `prior` and `sweeps`, and its `repr` shows every setting but the prior.
MODELS: dict[str, Callable[..., Model]] = {"unsupervised": Unsupervised}
DEFAULT_MODEL = "unsupervised"


def model_named(
    name: str = DEFAULT_MODEL, sweeps: int | None = None, prior: Prior = PAPER
) -> Model:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name](prior=prior, **({} if sweeps is None else {"sweeps": sweeps}))


def infer(samples: np.ndarray, model: Model | None = None, seed: int = 0) -> Inference:
    """What a model makes of mono samples at 44.1 kHz.

    Its random stream comes from `seed` and the samples. The result is therefore repeatable, and
    unrelated to the stream that made the clip even where the two seeds are equal.
    """
    samples = np.ascontiguousarray(samples, dtype=np.float32)
    if samples.ndim != 1 or not np.isfinite(samples).all():
        raise InputError("samples must be a one-dimensional array of finite numbers")
    entropy = int.from_bytes(hashlib.sha256(samples.data).digest())
    return (model or model_named())(samples, np.random.default_rng([seed, entropy]))


def infer_files(
    files: Sequence[Path | str],
    model: Model | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Inference | InputError]:
    """Yield a result for each file in turn. A bad file yields its error, and the rest go on.

    The files are read here, so a worker gets samples and nothing else.
    """
    results = parallel_map(
        partial(_attempt, model, seed), map(_read, files), len(files), jobs, scheduler
    )
    for file, result in zip(files, results, strict=True):
        yield InputError(f"{file}: {result}") if isinstance(result, str) else result


def _read(file: Path | str) -> np.ndarray | str:
    try:
        return read_clip(Path(file))
    except InputError as error:
        return str(error)
    except OSError as error:
        return str(error.strerror)


def _attempt(model: Model | None, seed: int, samples: np.ndarray | str) -> Inference | str:
    try:
        return samples if isinstance(samples, str) else infer(samples, model, seed)
    except InputError as error:
        return str(error)
