"""Models by name, and running one on samples or on files."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..stimuli.audio import read_clip
from ..stimuli.errors import InputError, unknown
from ..stimuli.parallel import parallel_map
from .inference import Inference
from .unsupervised import Unsupervised

Model = Callable[[np.ndarray, np.random.Generator], Inference]

# Each takes `sweeps`, and its `repr` shows every setting.
MODELS: dict[str, Callable[..., Model]] = {"unsupervised": Unsupervised}
DEFAULT_MODEL = "unsupervised"


def model_named(name: str = DEFAULT_MODEL, sweeps: int | None = None) -> Model:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]() if sweeps is None else MODELS[name](sweeps=sweeps)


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
    files: Sequence[Path | str], model: Model | None = None, seed: int = 0, jobs: int | None = None
) -> Iterator[Inference | InputError]:
    """Yield a result for each file in turn. A bad file yields its error, and the rest go on."""
    return parallel_map(partial(_infer_file, model, seed), files, len(files), jobs)


def _infer_file(model: Model | None, seed: int, file: Path | str) -> Inference | InputError:
    try:
        return infer(read_clip(Path(file)), model, seed)
    except InputError as error:
        return InputError(f"{file}: {error}")
    except OSError as error:
        return InputError(f"{file}: {error.strerror}")
