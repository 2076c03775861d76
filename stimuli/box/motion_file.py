"""Reading a motion-capture table: time, position and quaternion in each row."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from ..drop import DURATION
from ..errors import InputError

COLUMNS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")

_LONGEST_HEAD = 50  # rows above the first frame
_MOST_FRAMES = 100_000  # within the clip
_LONGEST_GAP = 0.25  # s
_FASTEST, _FASTEST_TURN = 10, 50  # m/s, rad/s
_UNITS = {"ms": 1e-3, "milli": 1e-3, "mm": 1e-3, "cm": 1e-2, "centi": 1e-2}


@dataclass(frozen=True, eq=False)
class Capture:
    times: np.ndarray  # [frames] s, rising from 0
    positions: np.ndarray  # [frames, 3] m, with z up
    quaternions: np.ndarray  # [frames, 4] x, y, z, w


def read_capture(path: Path, up: str | None = None) -> Capture:
    """The frames of the first 3 s. `up` is z unless given, or y in OptiTrack's export."""
    with path.open("rb") as raw:
        encoding = "utf-16" if raw.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        with path.open(encoding=encoding, errors="replace") as file:
            frames, from_motive = _frames(file)
        capture = _checked(frames)
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    if (up or ("y" if from_motive else "z")) == "z":
        return capture
    positions, quaternions = capture.positions[:, [2, 0, 1]], capture.quaternions[:, [2, 0, 1, 3]]
    return Capture(capture.times, positions, quaternions)


def _frames(file: TextIO) -> tuple[np.ndarray, bool]:
    """Rows of `COLUMNS` in seconds and metres, and whether Motive wrote them."""
    rows = _rows(file)
    head: list[list[str]] = []
    for first in islice(rows, _LONGEST_HEAD):
        if sum(_number(cell) is not None for cell in first[1]) >= len(COLUMNS) > _words(first[1]):
            break
        if _words(first[1]):
            head.append(first[1])
    else:
        raise InputError(f"no row holds the eight numbers of a frame: {', '.join(COLUMNS)}")
    from_motive = bool(head) and head[0][0].lower() == "format version"
    places, scales = _columns(head, first[1], from_motive)

    frames: list[list[float]] = []
    for line, row in chain([first], rows):
        cells = [row[place] if place < len(row) else "" for place in places]
        numbers = [value for cell in cells if (value := _number(cell)) is not None]
        if len(numbers) < len(COLUMNS):
            if (word := next(filter(_is_word, cells), None)) and numbers:
                raise InputError(f"in line {line}, {word[:20]!r} is not a number")
            continue  # the tracker lost the box, or this is a remark
        if frames and numbers[0] <= frames[-1][0]:
            raise InputError(f"in line {line} the time does not rise; sort it, or save more digits")
        frames.append(numbers)
        if (numbers[0] - frames[0][0]) * scales[0] >= DURATION:
            break
        if len(frames) > _MOST_FRAMES:
            raise InputError(f"its first {DURATION} s hold more than {_MOST_FRAMES} frames")
    return np.array(frames).reshape(-1, len(COLUMNS)) * scales, from_motive


def _rows(file: TextIO) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and cells, by the separator that gives most numbers."""
    lines = iter(lambda: file.readline(1_000_000), "")
    start = list(islice(lines, 2 * _LONGEST_HEAD))

    def split(separator: str, text: Iterator[str]) -> Iterator[list[str]]:
        stripped = (line.strip(" \n") for line in text)
        for row in csv.reader(stripped, delimiter=separator, skipinitialspace=True):
            yield [cell.strip() for cell in row]

    def frames_found(separator: str) -> int:
        counts = (sum(_number(c) is not None for c in row) for row in split(separator, iter(start)))
        return sum(count >= len(COLUMNS) for count in counts)

    return enumerate(split(max("\t; ,", key=frames_found), chain(start, lines)), 1)


def _columns(
    head: list[list[str]], first: list[str], from_motive: bool
) -> tuple[list[int], np.ndarray]:
    """Where each of `COLUMNS` is, and the factors that give seconds and metres."""
    named = [index for index, row in enumerate(head) if _words(row) >= len(COLUMNS) - 1]
    if not named:
        numbers = [abs(value) for cell in first if (value := _number(cell)) is not None]
        if len(numbers) > len(COLUMNS) or numbers[-1] < max(numbers[4:]):
            raise InputError(f"the columns are unclear; name them in a row: {', '.join(COLUMNS)}")
        return [i for i, cell in enumerate(first) if cell], np.ones(len(COLUMNS))
    names = head[named[-1]]
    if from_motive:  # it says Rotation or Position in the row above X, Y, Z, and the unit on top
        stated = dict(zip(head[0][::2], head[0][1::2], strict=False)).get("Length Units", "")
        kinds = chain(head[named[-1] - 1], [""] * len(names))
        names = [
            f"{k} {n} {stated * (k == 'Position')}" for k, n in zip(kinds, names, strict=False)
        ]
    found: dict[str | None, tuple[int, float]] = {}
    for place, name in enumerate(names):
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
        units = [f for word in words for unit, f in _UNITS.items() if word.startswith(unit)]
        meaning = _meaning(words)
        if meaning in found and meaning and not from_motive:  # whose markers follow the body
            raise InputError(f"two columns could be {meaning}; name them {', '.join(COLUMNS)}")
        found.setdefault(meaning, (place, units[0] if units else 1))
    if missing := [name for name in COLUMNS if name not in found]:
        raise InputError(f"it has no column {missing[0]}; name them {', '.join(COLUMNS)}")
    return [found[name][0] for name in COLUMNS], np.array([found[name][1] for name in COLUMNS])


def _meaning(words: list[str]) -> str | None:
    """Which of `COLUMNS` a header such as `Time (s)`, `pos_x` or `Rotation W` names."""
    core = "".join(w for w in words if not re.fullmatch(r"[mc]?m|m?s|sec\w*|\w*met(er|re)s?", w))
    if re.fullmatch(r"t|time(stamp)?(milliseconds)?|", core):
        return "time" if core or any(word.startswith("sec") for word in words) else None
    if place := re.fullmatch(r"(?:p|t|pos|position)?([xyz])(?:pos|position)?", core):
        return place[1]
    turn = re.fullmatch(r"(?:q|r|quat|quaternion|rot|rotation|orientation)([xyzw])|(w)", core)
    return f"q{turn[1] or turn[2]}" if turn else None


def _checked(frames: np.ndarray) -> Capture:
    frames = frames[frames[:, 4:].any(axis=1)]  # some trackers write zeros for a lost frame
    gaps = np.diff(frames[:, 0])
    if gaps.max(initial=0) > _LONGEST_GAP:
        raise InputError(
            f"{gaps.max():.3g} s pass between two frames, and at most {_LONGEST_GAP} may; "
            "if times are in milliseconds, name the column 'time (ms)'"
        )
    if len(frames) < 4:
        raise InputError("it holds fewer than four whole frames")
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


def _number(cell: str) -> float | None:
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value if abs(value) < 1e100 else None


def _is_word(cell: str) -> bool:
    return _number(cell) is None and cell.lower() not in ("", "nan", "na", "n/a", "#n/a")


def _words(row: list[str]) -> int:
    return sum(map(_is_word, row))
