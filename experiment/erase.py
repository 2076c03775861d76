"""Erasing a participant who withdraws."""

import secrets
from pathlib import Path

import sqlalchemy as sa

from ..stimuli.errors import InputError
from .database import open_database
from .exclusion import pseudonym
from .schema import answers, participants, payments, records
from .study import load_study

_PERSONAL = (
    "worker",
    "assignment",
    "browser",
    "ended_at",
    "missed_catches",
    "focus_losses",
    "median_rt_ms",
)


def erase(study: Path | str, who: str, unpaid: bool = False) -> str:
    """Delete everything from and about a person, named by pseudonym, worker id or code.

    Their pseudonym stays taken, with the time of consent and any amounts paid. Returns it.
    """
    loaded = load_study(study)
    with open_database(loaded) as database:
        with database.writing() as connection:
            found = [
                row
                for row in connection.execute(sa.select(participants))
                if who.strip().lower()
                in (
                    str(name).lower()
                    for name in (pseudonym(row.kind, row.id), row.worker, row.assignment)
                    if name
                )
            ]
            if len(found) != 1:
                raise InputError(
                    f"{len(found)} participants go by {who!r}; give a pseudonym from the export"
                )
            [person], mine = found, {"participant_id": found[0].id}
            owed = (
                person.kind == "human"
                and person.status == "finished"
                and loaded.settings.recruit.reward
            )
            if (
                owed
                and not unpaid
                and not connection.execute(sa.select(payments).filter_by(**mine)).first()
            ):
                raise InputError(
                    f"{who} has not been paid, and then could not be; pay first, or add --unpaid"
                )
            for table in (answers, records):
                connection.execute(sa.delete(table).filter_by(**mine))
            blank = dict.fromkeys(_PERSONAL) | {
                "status": "withdrawn",
                "token_sha256": secrets.token_hex(32),
            }
            connection.execute(sa.update(participants).filter_by(id=person.id).values(blank))
        database.purge()
    return pseudonym(person.kind, person.id)
