"""The numbers on the dashboard."""

from collections import Counter, defaultdict
from typing import Any

import sqlalchemy as sa

from .database import Database
from .design import Design
from .exclusion import exclusion, pseudonym
from .facts import read_facts
from .participants import quota_of
from .places import clips_of_place, trial_order, update_statuses
from .schema import answers, participants, payments
from .settings import Settings
from .stages import records_of, standing

_STATES = {"owed": "owed", "sending": "in doubt", "paid": "paid"}
_RIGHT = sa.func.sum(sa.case((answers.c.response == answers.c.truth, 1), else_=0))


def overview(database: Database, settings: Settings, design: Design, kind: str) -> dict[str, Any]:
    """Of one kind of participant. Balance and accuracy leave out the excluded."""
    update_statuses(database, settings)
    mine = participants.c.design_id == design.id, participants.c.kind == kind
    with database.snapshot() as connection:
        everyone = connection.execute(
            sa.select(participants).where(*mine).order_by(participants.c.id)
        ).all()
        reasons = {row.id: exclusion(row, settings.exclude) for row in everyone}
        by_person = (
            sa.select(answers.c.participant_id, sa.func.count(), _RIGHT)
            .join(participants)
            .where(*mine)
        )
        scores = {
            n: (given, right)
            for n, given, right in connection.execute(by_person.group_by(answers.c.participant_id))
        }
        left_out = participants.c.id.not_in(
            [number for number, reason in reasons.items() if reason]
        )
        by_item = sa.select(*answers.c["task", "item"], sa.func.count(), _RIGHT).join(participants)
        cells = connection.execute(
            by_item.where(*mine, left_out).group_by(*answers.c["task", "item"])
        ).all()
        ledger = defaultdict(list)
        for row in connection.execute(sa.select(payments).order_by(payments.c.kind.desc())):
            ledger[row.participant_id].append(
                f"{row.kind} {row.cents / 100:.2f} {_STATES[row.state]}"
            )
        steps = {row.id: _step(connection, settings, design, row) for row in everyone}
        quota = quota_of(settings, read_facts(connection)) if kind == "human" else None

    heard = {cell.item: cell[2] for cell in cells}
    usable = [row for row in everyone if row.status == "finished" and not reasons[row.id]]
    stages = ["headphones"] * bool(settings.quality.headphones) + list(design.blocks)
    at = Counter((steps[row.id], row.status) for row in everyone)
    conditions = Counter(
        block for row in usable for block in clips_of_place(settings, design, row.place)
    )
    return {
        "quota": quota,
        "usable": len(usable),
        "statuses": Counter(row.status for row in everyone),
        "steps": {
            step: {status: at[step, status] for status in ("active", "dropped", "screened_out")}
            for step in stages + ["questionnaire"] * bool(settings.questionnaire)
        },
        "balance": {
            block: {
                "usable": conditions[block],
                "answers": [heard.get(c.item, 0) for c in design.select("test", block)],
            }
            for block in design.blocks
        },
        "accuracy": {
            task.name: [
                sum(cell[column] for cell in cells if cell.task == task.name) for column in (2, 3)
            ]
            for block in design.blocks.values()
            for task in block.tasks
        },
        "people": [
            {
                "observer": pseudonym(kind, row.id),
                "status": row.status.replace("_", " "),
                "step": steps[row.id],
                "score": scores.get(row.id, (0, 0)),
                "excluded": reasons[row.id],
                "pay": ", ".join(ledger[row.id])
                or "not yet" * (row.status == "finished" and kind == "human"),
            }
            for row in reversed(everyone)
        ],
    }


def _step(connection: sa.Connection, settings: Settings, design: Design, person: Any) -> str:
    """Where someone who has not finished is, or stopped."""
    if person.status in ("finished", "withdrawn"):
        return ""
    if person.status == "screened_out":
        return "headphones"
    items = set(connection.scalars(sa.select(answers.c.item).filter_by(participant_id=person.id)))
    steps = records_of(connection, person.id)
    order = trial_order(settings, design, person.place, person.order_key)
    found = standing(settings, person.order_key, order, items, steps)
    if found.stage != "trials":
        return found.stage
    return str(next(design.clips[item].block for item in order if item not in found.done))
