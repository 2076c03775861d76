"""Which version of the study file is being served, so that nobody is recruited for another."""

import hashlib
import json

from ..stimuli.errors import InputError
from .database import Database
from .facts import read_facts, write_fact
from .study import STUDY_FILE, Study

_FACT = "served file"


def note_served(study: Study, database: Database) -> None:
    write_fact(database, _FACT, _digest(study))


def refuse_stale_server(study: Study, database: Database) -> None:
    with database.reading() as connection:
        facts = read_facts(connection)
    served = facts.get(_FACT) or facts.get("served design")  # from a server before an upgrade
    if served not in (None, _digest(study)):
        raise InputError(
            f"{study.folder / STUDY_FILE} has changed since `clonk serve` last read it; "
            "restart the server"
        )


def _digest(study: Study) -> str:
    """Of all that a server acts on: the consent and the recruiter, say, but not the reward."""
    settings = study.settings
    used = [
        study.design(),
        settings.model_dump_json(exclude={"database", "recruit", "report"}, exclude_defaults=True),
        settings.recruit.model_dump(include={"service", "description", "minutes", "submit_to"}),
    ]
    return hashlib.sha256(json.dumps(used).encode()).hexdigest()
