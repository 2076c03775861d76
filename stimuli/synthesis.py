"""Modal synthesis: any list of impacts on any set of damped modes, as samples."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numba import njit

from .audio import RATE

_BLOCK = 128
_GROUP = 4
# Relative to the largest amplitude. Stopping there also avoids slow denormal numbers.
INAUDIBLE = -160.0  # dB
_NEGLIGIBLE = 10 ** (INAUDIBLE / 20)


@dataclass(frozen=True, eq=False)
class Ringing:
    """Impact i adds Re(amplitudes[i, m] exp(poles[m] (t - times[i]))) for each mode m."""

    times: np.ndarray  # [impacts] s, ascending; each is taken to the nearest sample
    poles: np.ndarray  # [modes] -decay rate + i angular frequency, 1/s
    amplitudes: np.ndarray  # [impacts, modes] complex

    @property
    def starts(self) -> np.ndarray:
        return np.rint(self.times * RATE).astype(np.int64)

    def floor(self, cutoff: float) -> float:
        """The amplitude `cutoff` dB below the largest."""
        return 10 ** (cutoff / 20) * float(np.abs(self.amplitudes).max(initial=1e-30))


def synthesise(ringing: Ringing, length: int, cutoff: float = INAUDIBLE) -> np.ndarray:
    """The first `length` samples of the sum of all impacts' ringing, as float32.

    The sound is linear in the impacts, so each mode needs one complex state however often it is
    struck. The state advances a block at a time, and a mode that has fallen `cutoff` dB below
    the largest amplitude costs nothing.
    """
    samples = np.zeros(-(-length // _BLOCK) * _BLOCK, np.float32)
    ratios = np.exp(ringing.poles / RATE)
    _ring(ringing.starts, ratios, ringing.amplitudes, ringing.floor(cutoff), samples)
    return samples[:length]


def direct_sum(
    ringing: Ringing, length: int, cutoff: float | None = None, threads: int = 1
) -> np.ndarray:
    """The same samples as the paper makes them, one impact and mode after another. Slow."""
    responses = np.exp(np.outer(ringing.poles, np.arange(length) / RATE))
    floor = 0 if cutoff is None else ringing.floor(cutoff)

    def share(first: int) -> np.ndarray:
        samples = np.zeros(length)
        mine = slice(first, None, threads)
        for start, amplitudes in zip(ringing.starts[mine], ringing.amplitudes[mine], strict=True):
            for mode in np.flatnonzero(np.abs(amplitudes) > floor):
                count, decay = max(length - start, 0), -ringing.poles[mode].real
                if floor and decay:
                    count = min(count, int(RATE * np.log(abs(amplitudes[mode]) / floor) / decay))
                samples[start : start + count] += (amplitudes[mode] * responses[mode, :count]).real
        return samples

    with ThreadPoolExecutor(threads) as pool:
        return np.sum(list(pool.map(share, range(threads))), axis=0)


@njit(cache=True, fastmath=True)
def _ring(
    starts: np.ndarray, ratios: np.ndarray, amplitudes: np.ndarray, floor: float, out: np.ndarray
) -> None:
    powers = np.empty((_GROUP, _BLOCK + 1), np.complex128)
    table = np.empty((2 * _GROUP, _BLOCK), np.float32)
    state, kick = np.empty(_GROUP, np.complex128), np.empty(_GROUP, np.complex128)

    for first in range(0, len(ratios), _GROUP):
        members = min(_GROUP, len(ratios) - first)
        powers[:], table[:], state[:], kick[:] = 0, 0, 0, 0
        for mode in range(members):
            power = 1 + 0j
            for sample in range(_BLOCK + 1):
                powers[mode, sample] = power
                if sample < _BLOCK:
                    table[2 * mode, sample], table[2 * mode + 1, sample] = power.real, -power.imag
                power *= ratios[first + mode]
                if abs(power.real) + abs(power.imag) < _NEGLIGIBLE:
                    break

        impact, alive = 0, False
        for begin in range(0, len(out), _BLOCK):
            end = begin + _BLOCK
            if alive:
                _add(out, begin, _BLOCK, state, table)
                alive = False
                for mode in range(members):
                    state[mode] *= powers[mode, _BLOCK]
                    if state[mode].real ** 2 + state[mode].imag ** 2 < floor**2:
                        state[mode] = 0
                    else:
                        alive = True
            while impact < len(starts) and starts[impact] < end:
                remaining = end - starts[impact]
                for mode in range(members):
                    kick[mode] = amplitudes[impact, first + mode]
                    state[mode] += kick[mode] * powers[mode, remaining]
                _add(out, starts[impact], remaining, kick, table)
                impact, alive = impact + 1, True


@njit(cache=True, fastmath=True, inline="always")
def _add(out: np.ndarray, begin: int, count: int, state: np.ndarray, table: np.ndarray) -> None:
    # Written out for four modes, so that each sample is loaded and stored once for all of them.
    a, b = np.float32(state[0].real), np.float32(state[0].imag)
    c, d = np.float32(state[1].real), np.float32(state[1].imag)
    e, f = np.float32(state[2].real), np.float32(state[2].imag)
    g, h = np.float32(state[3].real), np.float32(state[3].imag)
    for i in range(count):
        # An unsigned index spares the check for a negative one, which would prevent vectorising.
        out[np.uint64(begin + i)] += (
            (a * table[0, i] + b * table[1, i] + c * table[2, i] + d * table[3, i])
            + (e * table[4, i] + f * table[5, i] + g * table[6, i] + h * table[7, i])
        )  # fmt: skip
