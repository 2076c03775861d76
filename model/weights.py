"""Files of weights. They are safetensors, which hold numbers and text but no code."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ..stimuli.errors import InputError
from ..stimuli.files import replacing

SHIPPED = Path(__file__).with_name("weights_data")


def write_weights(path: Path, arrays: Mapping[str, np.ndarray], about: dict[str, str]) -> None:
    with replacing(path) as partial:
        partial.write_bytes(save(dict(arrays), about))


def read_weights(path: Path) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The arrays as float32, and what the file says about itself."""
    return _read(path, path.stat().st_mtime_ns)


def weights_of(model: str, given: Path | str | None) -> Path:
    """The file `given`, or else the one that ships, once it is known to be this model's."""
    file = Path(given or SHIPPED / f"{model}.safetensors")
    if read_weights(file)[1].get("model") != model:
        raise InputError(f"{file} holds no weights of {model}; `clonk train {model}` makes them")
    return file


@lru_cache(maxsize=4)
def _read(path: Path, modified: int) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    try:
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
            return arrays, file.metadata() or {}
    except (SafetensorError, OSError):
        raise InputError(f"{path} is not a safetensors file; `clonk train` writes one") from None
