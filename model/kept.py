"""Arrays that take long to make, and are kept in a file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..stimuli.files import replacing


def kept(file: Path, make: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The arrays in a file, which is made first if there is none."""
    if not file.exists():
        arrays = make()
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as partial_file, partial_file.open("wb") as opened:
            np.savez(opened, allow_pickle=False, **arrays)
    with np.load(file) as stored:
        return dict(stored)
