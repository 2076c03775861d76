"""Timing a function or a command, as a row of a Markdown table. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from glob import glob
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process, which starts from its parent's

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 10 else 0}f} s | {self.megabytes:.0f} MB"


def show(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def clonk(folder: Path, line: str, **environment: str) -> Cost:
    """Run `clonk LINE` in a folder."""
    words = [w for word in line.split() for w in _expanded(word, folder)]
    with tempfile.TemporaryFile() as said:
        started = time.perf_counter()
        process = subprocess.Popen(
            [Path(sys.executable).with_name("clonk"), *words],
            cwd=folder,
            env=os.environ | environment,
            stdout=said,
            stderr=said,
        )
        _, status, usage = os.wait4(process.pid, 0)
        took = time.perf_counter() - started
        if status:
            said.seek(0)
            raise SystemExit(f"clonk {line} failed:\n{said.read().decode()}")
    return Cost(took, usage.ru_maxrss / 1024)


def _expanded(word: str, folder: Path) -> list[str]:
    return sorted(glob(word, root_dir=folder)) if "*" in word else [word]  # noqa: PTH207
