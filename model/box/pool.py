"""Simulated hypotheses. No model knows where the balls started, so one pool serves every clip."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...stimuli.audio import at_standard_level
from ...stimuli.box.shake import Conditions, Materials, Shake, ShakePrior, count_of
from ...stimuli.files import file_digest
from ...stimuli.parallel import Progress, parallel_map
from ..features import whole_clip
from ..kept import pool_folder

Measure = Callable[[Shake], np.ndarray]

_FIRST_PLACEMENT = 2**53  # the prior draws below this, so no clip is itself in a pool


def as_served(samples: np.ndarray) -> np.ndarray:
    """3 s at the standard level, in steps of 16 bits, whose noise the logarithms would notice."""
    return np.rint(at_standard_level(whole_clip(samples)) * 2**15) / 2**15


def hypotheses(balls: int) -> list[Materials]:
    """Every set of so many balls, in the order of a pool's rows."""
    return list(ShakePrior(balls=balls).probabilities())


def simulated(
    conditions: Conditions,
    balls: int,
    runs: int,
    measure: Measure,
    jobs: int | None,
    progress: Progress,
) -> np.ndarray:
    """`measure` of each hypothesis, from `runs` starting positions: [hypotheses, runs, ...]."""
    sets = hypotheses(balls)
    work = [
        [conditions.shake(materials, _FIRST_PLACEMENT + runs * row + run) for run in range(runs)]
        for row, materials in enumerate(sets)
    ]
    rows = []
    progress(f"Simulating {count_of(balls)}", 0, len(sets))
    for row in parallel_map(partial(_measure_all, measure), work, len(work), jobs):
        rows.append(row)
        progress(f"Simulating {count_of(balls)}", len(rows), len(sets))
    return np.array(rows, np.float32)


def conditions_digest(conditions: Conditions) -> str:
    motion = conditions.motion and file_digest(conditions.motion)
    named = repr(replace(conditions.conditions, motion=motion))
    return hashlib.sha256(named.encode()).hexdigest()[:16]


def pool_file(conditions: Conditions, name: str) -> Path:
    return pool_folder() / conditions_digest(conditions) / f"{name}.npz"


def _measure_all(measure: Measure, shakes: list[Shake]) -> list[np.ndarray]:
    return [measure(shake) for shake in shakes]
