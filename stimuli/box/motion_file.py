"""Reading a motion-capture table: time, position and quaternion in each row."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..drop import DURATION
from ..errors import InputError
from ..tables import column_name, numbers, read_cells
from .motion import Capture

COLUMNS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")

_LARGEST_FILE = 50_000_000  # bytes
_LONGEST_GAP = 0.25  # s
_FASTEST, _FASTEST_TURN = 10, 50  # m/s, rad/s
_UNIT = r"(s|sec|seconds?|ms|milliseconds?|m|mm|cm|(milli|centi)?met(er|re)s?)"
_SCALES = {"ms": 1e-3, "mm": 1e-3, "milli": 1e-3, "cm": 1e-2, "centi": 1e-2}
_NAME_THEM = f"name the columns {', '.join(COLUMNS)}"


def read_capture(path: Path, up: str | None = None) -> Capture:
    """The frames of the first 3 s. `up` is z unless given, or y in OptiTrack Motive's export."""
    header, cells = read_cells(path, COLUMNS, _LARGEST_FILE)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        motive = re.match(r"Format Version.*Length Units.(\w+)", file.readline(10_000))
    if header and all(re.fullmatch(r"[-+.,\deE\s]*", cell) for cell in header):
        frames = _unnamed(header, cells, path)
    else:
        if len(cells) and not cells.iloc[0].str.contains(r"\d").any():  # a row of units
            header = [f"{name} {unit}" for name, unit in zip(header, cells.iloc[0], strict=False)]
            cells = cells.iloc[1:]
        found = _columns(_motive_names(header, motive[1]) if motive else header, path)
        frames = np.transpose(
            [numbers(cells[place].rename(header[place]), path) * scale for place, scale in found]
        )
    # A frame in which the tracker lost the box is empty, or all zeros.
    frames = frames[np.isfinite(frames).all(axis=1) & frames[:, 4:].any(axis=1)]
    if len(frames) < 4:
        raise InputError(f"{path} needs at least four rows that hold all of {', '.join(COLUMNS)}")
    if len(back := np.flatnonzero(np.diff(frames[:, 0]) <= 0)):
        raise InputError(
            f"{path}: the time does not rise after {frames[back[0], 0]:g} s; "
            "sort the rows, remove repeated ones, or save more digits"
        )
    if (up or ("y" if motive else "z")) == "y":
        frames = frames[:, [0, 3, 1, 2, 6, 4, 5, 7]]
    try:
        return _checked(frames[: np.searchsorted(frames[:, 0], frames[0, 0] + DURATION) + 1])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _unnamed(first: list[str], cells: pd.DataFrame, path: Path) -> np.ndarray:
    """Without names the order is that of `COLUMNS`, unless the first frame puts qw elsewhere."""
    if sum(map(bool, first)) == len(COLUMNS):
        columns = [
            pd.concat([pd.Series([first[place].strip()], [1]), cells[place].astype(str)])
            for place in range(len(COLUMNS))
        ]
        frames = np.transpose(
            [numbers(c.rename(n), path) for c, n in zip(columns, COLUMNS, strict=True)]
        )
        if np.abs(frames[0, 4:]).argmax() == 3:
            return frames
    raise InputError(f"{path}: it is unclear which number is which; add a row to {_NAME_THEM}")


def _motive_names(header: list[str], unit: str) -> list[str]:
    """Motive lists a rigid body as X, Y, Z, W of its rotation, then X, Y, Z of its position."""
    first = next((i for i in range(len(header)) if "".join(header[i : i + 7]) == "XYZWXYZ"), 2)
    body = [*COLUMNS[4:], *(f"{axis} {unit}" for axis in "xyz")]
    return [*header[:2], *[""] * (first - 2), *body] if "W" in header else header[:2]


def _columns(header: list[str], path: Path) -> list[tuple[int, float]]:
    """Where each of `COLUMNS` is, and the factor that gives seconds or metres."""
    found: dict[str, tuple[int, float]] = {}
    for place, cell in enumerate(header):
        words = re.findall(r"[a-z0-9]+", column_name(cell))
        unit = words.pop() if len(words) > 1 and re.fullmatch(_UNIT, words[-1]) else ""
        if (meaning := _meaning("".join(words))) in found:
            raise InputError(f"{path}: two columns could be {meaning}; {_NAME_THEM}")
        if meaning:
            found[meaning] = place, next((f for u, f in _SCALES.items() if unit.startswith(u)), 1)
    if missing := [name for name in COLUMNS if name not in found]:
        raise InputError(f"{path} has no column {missing[0]}; {_NAME_THEM}")
    return [found[name] for name in COLUMNS]


def _meaning(name: str) -> str | None:
    """Which of `COLUMNS` a header such as `Timestamp`, `pos_x` or `Rotation W` stands for."""
    if re.fullmatch(r"t|time(stamp)?|seconds", name):
        return "time"
    if place := re.fullmatch(r"(?:p|t|pos|position)?([xyz])(?:pos|position)?", name):
        return place[1]
    turn = re.fullmatch(r"(?:q|r|quat|quaternion|rot|rotation|orientation)([xyzw])|(w)", name)
    return f"q{turn[1] or turn[2]}" if turn else None


def _checked(frames: np.ndarray) -> Capture:
    gaps = np.diff(frames[:, 0])
    if gaps.max() > _LONGEST_GAP:
        raise InputError(
            f"{gaps.max():.3g} s pass between two frames, and at most {_LONGEST_GAP} may; "
            "if times are in milliseconds, name the column 'time (ms)'"
        )
    lengths = np.linalg.norm(frames[:, 4:], axis=1, keepdims=True)
    if np.abs(lengths - 1).max() > 0.05:
        raise InputError("qx, qy, qz and qw are not a unit quaternion; angles will not do")
    capture = Capture(frames[:, 0] - frames[0, 0], frames[:, 1:4], frames[:, 4:] / lengths)
    speed = (np.linalg.norm(np.diff(capture.positions, axis=0), axis=1) / gaps).max()
    if speed > _FASTEST:
        raise InputError(
            f"the box moves at {speed:.3g} m/s, and at most {_FASTEST} is allowed; "
            "if positions are in millimetres, name the columns 'x (mm)' and so on"
        )
    cosines = np.abs((capture.quaternions[1:] * capture.quaternions[:-1]).sum(axis=1))
    if (turn := (2 * np.arccos(cosines.clip(max=1)) / gaps).max()) > _FASTEST_TURN:
        raise InputError(
            f"the box turns at {turn:.3g} rad/s, and at most {_FASTEST_TURN} is allowed; "
            "remove the frames in which the tracker flipped it"
        )
    return capture
