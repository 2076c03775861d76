"""Files: where they are cached, writing one whole or not at all, and telling them apart."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """For whatever takes long to make, and can be made again."""
    return Path(os.environ.get("CLONK_CACHE") or user_cache_path("clonk"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    except BaseException as error:
        partial.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.filename == str(partial):
            error.filename = str(path)
        raise


def file_digest(file: str) -> str:
    """A file is read again only once it has changed."""
    status = os.stat(file)  # noqa: PTH116 (this runs for every clip)
    return _digest(file, status.st_size, status.st_mtime_ns)


@cache
def _digest(file: str, size: int, modified: int) -> str:
    with Path(file).open("rb") as contents:
        return hashlib.file_digest(contents, "sha256").hexdigest()[:16]
