"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import sys
import time

import click

_BAR = 24  # characters
_PAUSES = {True: 0.1, False: 10}  # s between updates, by whether stderr is a terminal


class ShowProgress:
    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._work = ""
        self._shown_at = 0.0

    def __call__(self, work: str, done: int, total: int) -> None:
        now = time.monotonic()
        recent = work == self._work and now - self._shown_at < _PAUSES[self._terminal]
        if not total or (recent and done < total):
            return
        self._work, self._shown_at = work, now
        if self._terminal:
            bar = ("━" * (_BAR * done // total)).ljust(_BAR, "·")
            click.echo(f"{work:<24} {bar} {done}/{total}\r", nl=done == total, err=True)
        else:
            click.echo(f"{work}: {done}/{total}", err=True)
