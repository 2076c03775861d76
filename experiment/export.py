"""Tables of a study's data: one row for each answer, and one for each participant."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from .database import Database, open_database
from .exclusion import exclusion, pseudonym, refuse_strangers
from .places import update_statuses
from .schema import answers, participants, payments, records
from .settings import Settings
from .stages import QUESTIONNAIRE
from .study import load_study

_FROM_ANSWERS = ("task", "item", "truth", "response", "rt_ms", "plays", "focus_losses", "trial")
COLUMNS = ("observer", "kind", *_FROM_ANSWERS, "answered_at", "excluded", "design")
_FROM_PARTICIPANTS = (
    "status",
    "place",
    "missed_catches",
    "focus_losses",
    "median_rt_ms",
    "browser",
)
_PAYMENTS = ("reward", "bonus")
_FORMULA = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Tables:
    """Each method yields a header and then rows, streamed."""

    database: Database
    settings: Settings
    preview: bool = False  # previews alone, and otherwise everyone but them
    worker_ids: bool = False

    def __post_init__(self) -> None:
        update_statuses(self.database, self.settings)

    def trials(self) -> Iterator[tuple]:
        yield (*COLUMNS, *self._ids())
        query = sa.select(*answers.c[("answered_at", *_FROM_ANSWERS)]).where(
            answers.c.participant_id == sa.bindparam("number")
        )
        query = query.order_by(answers.c.trial, answers.c.task)
        with self.database.snapshot() as connection:
            for person in self._people(connection):
                first = pseudonym(person.kind, person.id), person.kind
                last = (
                    exclusion(person, self.settings.exclude),
                    person.design_id,
                    *self._ids(person),
                )
                for when, *answer in connection.execute(query, {"number": person.id}).all():
                    yield *first, *answer, _stamp(when), *last

    def participants(self) -> Iterator[tuple]:
        asked = list(self.settings.questionnaire)
        times = ("consented_at", "ended_at")
        yield (
            "observer",
            "kind",
            "excluded",
            *_FROM_PARTICIPANTS,
            *times,
            *(f"{kind}_paid" for kind in _PAYMENTS),
            *(f"reply_{name}" for name in asked),
            *self._ids(),
        )
        with self.database.snapshot() as connection:
            query = sa.select(records).filter_by(step=QUESTIONNAIRE)
            replies = {row.participant_id: row.data for row in connection.execute(query)}
            ledger = connection.execute(sa.select(payments).filter_by(state="paid"))
            paid = {(row.participant_id, row.kind): f"{row.cents / 100:.2f}" for row in ledger}
            for person in self._people(connection):
                yield (
                    pseudonym(person.kind, person.id),
                    person.kind,
                    exclusion(person, self.settings.exclude),
                    *(as_text(getattr(person, name)) for name in _FROM_PARTICIPANTS),
                    *(_stamp(getattr(person, name)) for name in times),
                    *(paid.get((person.id, kind)) for kind in _PAYMENTS),
                    *(as_text(replies.get(person.id, {}).get(name)) for name in asked),
                    *self._ids(person),
                )

    def _people(self, connection: sa.Connection) -> list[Any]:
        refuse_strangers(connection, self.settings.exclude)
        everyone = connection.execute(sa.select(participants).order_by(participants.c.id))
        return [row for row in everyone if (row.kind == "preview") == self.preview]

    def _ids(self, person: Any = None) -> tuple:
        names = ("worker", "assignment") if self.worker_ids else ()
        return names if person is None else tuple(getattr(person, name) for name in names)


@dataclass(frozen=True)
class Exported:
    rows: int
    database: str


def export_trials(
    study: Path | str,
    output: Path | str,
    participants: bool = False,
    psych_ds: bool = False,
    preview: bool = False,
    worker_ids: bool = False,
) -> Exported:
    """Write the trial table as CSV, or the `participants` table, or both as a Psych-DS folder."""
    loaded, output = load_study(study), Path(output)
    if not psych_ds and output.suffix.lower() != ".csv":
        raise InputError(f"{output}: the table is CSV; end the name in .csv")
    with open_database(loaded) as database:
        tables = Tables(database, loaded.settings, preview, worker_ids)
        if psych_ds:
            return Exported(_write_psych_ds(output, tables), database.name)
        return Exported(
            _write(output, tables.participants() if participants else tables.trials()),
            database.name,
        )


def csv_chunks(rows: Iterable[tuple]) -> Iterator[tuple[str, int]]:
    """CSV text, a piece at a time, with the number of rows in each piece."""
    rows = iter(rows)
    while chunk := list(islice(rows, 1000)):
        text = io.StringIO()
        csv.writer(text).writerows(chunk)
        yield text.getvalue(), len(chunk)


def _write(path: Path, rows: Iterable[tuple]) -> int:
    total = 0
    with replacing(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        for text, count in csv_chunks(rows):
            file.write(text)
            total += count
    return total - 1


def _write_psych_ds(folder: Path, tables: Tables) -> int:
    (folder / "data").mkdir(parents=True, exist_ok=True)
    count = _write(folder / "data" / "table-trials_data.csv", tables.trials())
    _write(folder / "data" / "table-participants_data.csv", tables.participants())
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": tables.settings.title,
        "description": "Forced-choice answers in a listening experiment. Rows whose kind is "
        "'simulated' are not from people.",
        "variableMeasured": list(
            dict.fromkeys(next(tables.trials()) + next(tables.participants()))
        ),
    }
    with replacing(folder / "dataset_description.json") as partial:
        partial.write_text(json.dumps(description, indent=1), encoding="utf-8")
    return count


def as_text(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running what a participant typed as a formula."""
    risky = isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA) or value.startswith(("\t", "\r"))
    )
    return f"'{value}" if risky else value


def _stamp(when: datetime | None) -> str | None:
    return f"{when.isoformat(timespec='milliseconds')}Z" if when else None
