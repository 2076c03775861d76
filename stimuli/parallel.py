"""Long jobs: spread over processes, with progress."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Told what is being done, how many are done, and how many there are."""


def silent(work: str, done: int, total: int) -> None:
    """Progress that shows nothing."""


def parallel_map(
    function: Callable[[Job], Result], items: Iterable[Job], count: int, jobs: int | None
) -> Iterator[Result]:
    """Yield the results for `count` items in order, from `jobs` processes (default: all cores)."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    if count <= 1 or jobs == 1:
        return map(function, items)

    import joblib

    workers = min(jobs or joblib.cpu_count(), count)
    return joblib.Parallel(workers, return_as="generator")(map(joblib.delayed(function), items))
