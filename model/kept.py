"""Arrays that take long to make, and are kept in a file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..stimuli.files import cache_folder, replacing
from ..stimuli.installation import installation_digest


def pool_folder() -> Path:
    """In the cache. No pool outlives the code or the bank that made it."""
    return cache_folder() / "pools" / installation_digest()[:16]


def kept(file: Path, make: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The arrays in a file, which is made first if there is none."""
    if not file.exists():
        arrays = make()
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as partial_file, partial_file.open("wb") as opened:
            np.savez(opened, allow_pickle=False, **arrays)
    with np.load(file) as stored:
        return dict(stored)
