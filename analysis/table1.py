"""The paper's Table 1: the cost and the error of each way to synthesise 200 impacts."""

import os
import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..stimuli.bank import solid
from ..stimuli.drop import Drop
from ..stimuli.excitation import excite
from ..stimuli.fall import fall
from ..stimuli.impacts import Impacts
from ..stimuli.prior import sample_rotation
from ..stimuli.render import CLIP_LENGTH
from ..stimuli.synthesis import direct_sum, synthesise

IMPACTS = 200
CUTOFF = -60.0  # dB; the paper does not give its threshold
ENERGY = 0.9


@dataclass(frozen=True)
class Timing:
    method: str
    paper_seconds: float | None
    seconds: float
    error_db: float  # RMS of the difference from the direct sum, relative to the sum's RMS


def table1(seed: int = 0) -> list[Timing]:
    """Time each method on a steel cube's impacts, gathered from many drops into one clip."""
    rng = np.random.default_rng(seed)
    drop = Drop("cube", 1e6, 1.5, 0, 0, 0).made_of("steel")
    falls: list[Impacts] = []
    while sum(map(len, falls)) < IMPACTS:
        falls.append(fall(replace(drop, rotation=sample_rotation(rng))))
    joined = {
        name: np.concatenate([vars(f)[name] for f in falls])[:IMPACTS] for name in vars(falls[0])
    }
    order = np.argsort(joined["times"])
    impacts = Impacts(**{name: values[order] for name, values in joined.items()})
    constants = drop.size, drop.specific_modulus, drop.alpha, drop.beta
    whole, principal = (excite(solid("cube"), impacts, *constants, share) for share in (1, ENERGY))

    cores, n = os.cpu_count() or 1, CLIP_LENGTH
    methods: list[tuple[str, float | None, Callable[[], np.ndarray]]] = [
        ("Direct sum", 30.4, lambda: direct_sum(whole, n)),
        (f"Amplitude cut-off, {CUTOFF:g} dB", 24.5, lambda: direct_sum(whole, n, CUTOFF)),
        (f"Principal modes, {ENERGY:.0%}", 12.7, lambda: direct_sum(principal, n)),
        (f"{cores} threads", 1.5, lambda: direct_sum(whole, n, threads=cores)),
        ("All three", 0.8, lambda: direct_sum(principal, n, CUTOFF, cores)),
        ("clonk's synthesiser, 1 thread", None, lambda: synthesise(whole, n)),
    ]
    exact, rows = direct_sum(whole, n), []
    for name, paper, method in methods:
        error = np.linalg.norm(method() - exact) / np.linalg.norm(exact)
        seconds = float(np.median(timeit.repeat(method, number=1, repeat=3)))
        rows.append(Timing(name, paper, seconds, 20 * float(np.log10(error)) if error else -np.inf))
    return rows
