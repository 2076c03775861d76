"""The trial table: one row for each stored answer."""

import csv
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from .database import Database
from .participants import pseudonym
from .schema import answers, participants
from .study import study_folder

_FROM_ANSWERS = ("task", "item", "truth", "response", "rt_ms", "plays", "trial")
COLUMNS = ("observer", "kind", *_FROM_ANSWERS, "answered_at", "design")


def trial_rows(database: Database) -> Iterator[tuple]:
    """Rows in the order of `COLUMNS`, streamed."""
    query = (
        sa.select(
            *participants.c["id", "kind", "design_id"],
            *answers.c[("answered_at", *_FROM_ANSWERS)],
        )
        .join_from(participants, answers)
        .order_by(participants.c.id, answers.c.trial, answers.c.task)
    )
    with database.reading() as connection:
        rows = connection.execution_options(yield_per=2000).execute(query)
        for number, kind, design, when, *answer in rows:
            stamp = f"{when.isoformat(timespec='milliseconds')}Z"
            yield pseudonym(kind, number), kind, *answer, stamp, design


def export_trials(study: Path | str, output: Path | str) -> int:
    """Write every answer as CSV and return how many. A broken study file does not prevent it."""
    output = Path(output)
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: the trial table is CSV; end the name in .csv")
    count = 0
    with (
        Database(study_folder(study)) as database,
        replacing(output) as partial,
        partial.open("w", newline="", encoding="utf-8") as file,
    ):
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for row in trial_rows(database):
            table.writerow(row)
            count += 1
    return count
