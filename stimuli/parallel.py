"""Long jobs: spread over processes or a Dask cluster, with progress."""

import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import partial
from pickle import PicklingError
from typing import TypeVar

from .errors import InputError, require_extra

Job = TypeVar("Job")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]
"""Told what is being done, how many are done, and how many there are."""

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_AHEAD = 4  # jobs handed out for each worker; this bounds the results held in memory


def silent(work: str, done: int, total: int) -> None:
    """Progress that shows nothing."""


def parallel_map(
    function: Callable[[Job], Result],
    items: Iterable[Job],
    count: int,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Generator[Result, None, None]:
    """Yield the results for `count` items in order.

    They come from the Dask cluster at `scheduler`, or else `jobs` processes (default: all cores).
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    if count == 0 or (scheduler is None and 1 in (count, jobs)):
        yield from map(function, items)
        return
    if scheduler is not None:
        from .installation import installation_digest

        function = partial(_on_same_installation, installation_digest(), function)
    with _cluster(scheduler) if scheduler else _processes(jobs, count) as (executor, workers):
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= _AHEAD * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def _processes(jobs: int | None, count: int) -> Iterator[tuple[Executor, int]]:
    from joblib.externals import loky

    workers = min(jobs or loky.cpu_count(), count)
    # Ctrl-C reaches every process of the group, and only this one should answer it.
    quiet = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    executor = loky.ProcessPoolExecutor(workers, initializer=quiet, env=_ONE_THREAD)
    try:
        yield executor, workers
    except (loky.BrokenProcessPool, PicklingError) as error:
        raise InputError(
            "a worker process ran out of memory, crashed or could not be sent its work; use one job"
        ) from error
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def _cluster(scheduler: str) -> Iterator[tuple[Executor, int]]:
    require_extra("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=5, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {scheduler}; check the address") from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            raise InputError(f"the Dask scheduler at {scheduler} has no workers; start some")
        yield client.get_executor(pure=False), threads


def _on_same_installation(digest: str, function: Callable[[Job], Result], item: Job) -> Result:
    from .installation import installation_digest

    if installation_digest() != digest:
        raise InputError("a worker has another version of clonk or of its bank; install the same")
    return function(item)
