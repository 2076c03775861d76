"""Where a participant stands, judged only by what is stored."""

from dataclasses import dataclass
from statistics import median
from typing import Any, Literal

import sqlalchemy as sa

from .answers import Withdrawn
from .database import Database, now
from .design import Design
from .headphones import Attempt, screening
from .participants import Participant
from .schema import answers, participants, records
from .settings import Settings
from .tasks import NO_ANSWER

Stage = Literal["headphones", "trials", "questionnaire", "finished", "screened_out"]

QUESTIONNAIRE = "questionnaire"
SKIP_CHECKS = "skip-headphones"  # only previews and simulated participants may store this


@dataclass(frozen=True)
class Standing:
    stage: Stage
    attempt: Attempt | None
    done: set[str]  # items and steps


def records_of(connection: sa.Connection, number: int) -> dict[str, Any]:
    """A participant's records other than answers, by step."""
    rows = connection.execute(sa.select(records).filter_by(participant_id=number))
    return {row.step: row.data for row in rows}


def standing(
    settings: Settings, key: str, order: dict[str, int], items: set[str], steps: dict[str, Any]
) -> Standing:
    """From a participant's answered `items`, and their other records by step."""
    done = items | steps.keys()
    screened = SKIP_CHECKS in steps or screening(settings.quality.headphones, key, steps)
    if isinstance(screened, Attempt):
        return Standing("headphones", screened, done)
    if not screened:
        return Standing("screened_out", None, done)
    if not order.keys() <= done:
        return Standing("trials", None, done)
    asked = settings.questionnaire and QUESTIONNAIRE not in steps
    return Standing("questionnaire" if asked else "finished", None, done)


def advance(
    database: Database, settings: Settings, design: Design, participant: Participant
) -> Standing:
    """The participant's standing. The first call that finds them at an end records it."""
    mine = {"participant_id": participant.id}
    with database.reading() as connection:
        status = connection.scalar(sa.select(participants.c.status).filter_by(id=participant.id))
        columns = answers.c["item", "response", "rt_ms", "focus_losses"]
        trials = {
            row.item: row for row in connection.execute(sa.select(*columns).filter_by(**mine))
        }
        steps = records_of(connection, participant.id)
    if status == "withdrawn":
        raise Withdrawn
    found = standing(settings, participant.key, participant.order, set(trials), steps)
    if found.stage in ("finished", "screened_out") and status != found.stage:
        catches = [data for step, data in steps.items() if step in design.clips]
        times = [row.rt_ms for row in trials.values() if row.rt_ms is not None]
        outcome = {
            "status": found.stage,
            "ended_at": now(),
            # Hearing beeps in a test clip is as inattentive as not hearing them in a catch trial.
            "missed_catches": sum(bool(catch["responses"]) for catch in catches)
            + sum(row.response == NO_ANSWER for row in trials.values()),
            "focus_losses": sum(catch["focus_losses"] for catch in catches)
            + sum(row.focus_losses or 0 for row in trials.values()),
            "median_rt_ms": round(median(times)) if times else None,
        }
        unended = (
            participants.c.id == participant.id,
            participants.c.status.in_(["active", "dropped"]),
        )
        with database.writing() as connection:
            connection.execute(sa.update(participants).where(*unended).values(outcome))
    return found
