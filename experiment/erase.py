"""Erasing a participant who withdraws."""

import secrets
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ..stimuli.errors import InputError
from .database import open_database
from .exclusion import exclusion, pseudonym
from .schema import answers, participants, payments, records
from .settings import Settings
from .study import load_study

_PERSONAL = (
    "worker",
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
            paid = connection.scalars(sa.select(payments.c.kind).filter_by(**mine, state="paid"))
            if not unpaid and _earned(person, loaded.settings) - set(paid):
                raise InputError(
                    f"{who} has not been paid in full, and then could not be; "
                    "pay first, or add --unpaid"
                )
            for table in (answers, records):
                connection.execute(sa.delete(table).filter_by(**mine))
            blank = dict.fromkeys(_PERSONAL) | {
                "status": "withdrawn",
                # A link's code is our own random number, and keeps `pay` from asking about it.
                "assignment": None if person.worker else person.assignment,
                "token_sha256": secrets.token_hex(32),
            }
            connection.execute(sa.update(participants).filter_by(id=person.id).values(blank))
        database.purge()
    return pseudonym(person.kind, person.id)


def _earned(person: Any, settings: Settings) -> set[str]:
    if (person.kind, person.status) != ("human", "finished"):
        return set()
    pay = settings.recruit
    bonus = (pay.bonus or pay.bonus_per_correct) and not exclusion(person, settings.exclude)
    return {kind for kind, earned in (("reward", pay.reward), ("bonus", bonus)) if earned}
