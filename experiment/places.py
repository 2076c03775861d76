"""Numbered places, which keep a study balanced.

A place fixes the blocks and clips of whoever holds it, and consecutive places go round the clips
in turn. An arrival takes the lowest free place, and someone who drops out or is excluded frees
theirs. Once the first N places are finished, every clip has as many answers as any other.
"""

import hashlib
from datetime import datetime, timedelta
from itertools import count
from typing import Any, NamedTuple

import sqlalchemy as sa

from .database import Database, now
from .design import Design
from .exclusion import exclusion
from .schema import answers, participants, records
from .settings import Settings

# Someone who has sent nothing for this long may be taken for gone when a recruiter says that
# there is room.
_BRIEFLY_IDLE = timedelta(minutes=2)
_TIMES = answers.c.answered_at, records.c.recorded_at


class _Holder(NamedTuple):
    id: int
    kind: str
    status: str
    place: int
    missed_catches: int | None
    focus_losses: int | None
    median_rt_ms: int | None


def clips_of_place(settings: Settings, design: Design, place: int) -> dict[str, list[str]]:
    """The test items of a place, by block."""
    names = list(design.blocks)
    if settings.assignment.blocks == "between":
        place, condition = divmod(place, len(names))
        names = [names[condition]]
    chosen = {}
    for name in names:
        # A block's clips cycle through its classes, so any run of them is balanced too.
        items = [clip.item for clip in design.select("test", name)]
        each = settings.blocks[name].per_participant or len(items)
        chosen[name] = [items[(place * each + i) % len(items)] for i in range(each)]
    return chosen


def trial_order(settings: Settings, design: Design, place: int, key: str) -> dict[str, int]:
    """The trial number of each test and catch item, from 1, in that order."""
    order: list[str] = []
    for block, items in clips_of_place(settings, design, place).items():
        order += shuffled(items + [clip.item for clip in design.select("catch", block)], key)
    return {item: trial for trial, item in enumerate(order, 1)}


def shuffled(items: list[str], key: str) -> list[str]:
    """Sorting by a keyed hash shuffles the same way under every version of every library."""
    return sorted(items, key=lambda item: hashlib.sha256((key + item).encode()).digest())


def claim_place(
    connection: sa.Connection,
    settings: Settings,
    design: Design,
    kind: str,
    quota: int | None,
    sent: bool,
) -> int | None:
    """The place for a new arrival, or None if the study is full. Call it while writing.

    Someone `sent` by a recruiter has been promised a place, and always gets one.
    """
    pool = sa.and_(participants.c.design_id == design.id, participants.c.kind == kind)
    roll_call(connection, settings)

    query = sa.select(*participants.c[_Holder._fields]).where(
        pool, participants.c.status.in_(["active", "finished"])
    )
    # Plain tuples, whose fields are read many times faster than a row's.
    everyone = map(_Holder._make, connection.execute(query).all())
    holders = [row for row in everyone if not exclusion(row, settings.exclude)]
    held = {row.place for row in holders}
    place = next(number for number in count() if number not in held)
    if quota is None or place < quota:
        return place
    if not sent:
        return None
    # The recruiter refills as soon as someone returns the task, which we are not told.
    finished = {row.place for row in holders if row.status == "finished"}
    waiting = [row for row in holders if row.place not in finished and row.place < quota]
    last_heard = _last_heard(connection, [row.id for row in waiting])
    idlest = min(waiting, key=lambda row: last_heard[row.id], default=None)
    if idlest is None or now() - last_heard[idlest.id] < _BRIEFLY_IDLE:
        return place
    drop_out(connection, [idlest.id])
    return idlest.place


def drop_out(connection: sa.Connection, numbers: list[int]) -> None:
    """Free these participants' places. They can still come back and finish."""
    chosen = participants.c.id.in_(numbers), participants.c.status == "active"
    connection.execute(
        sa.update(participants).where(*chosen).values(status="dropped", ended_at=now())
    )


def roll_call(connection: sa.Connection, settings: Settings) -> None:
    """Mark the idle as dropped out, and those who are back as active. Call it while writing."""
    since = now() - timedelta(minutes=settings.assignment.idle_minutes)
    active, dropped = (participants.c.status == status for status in ("active", "dropped"))

    def heard_after(when: Any) -> sa.ColumnElement[bool]:
        return sa.or_(*(sa.exists().where(_theirs(column), column > when) for column in _TIMES))

    idle = active, participants.c.consented_at < since, ~heard_after(since)
    back = dropped, heard_after(participants.c.ended_at)
    connection.execute(sa.update(participants).where(*back).values(status="active", ended_at=None))
    connection.execute(
        sa.update(participants).where(*idle).values(status="dropped", ended_at=now())
    )


def update_statuses(database: Database, settings: Settings) -> None:
    """A roll call before counting, since nobody tells us that they have left."""
    with database.writing() as connection:
        roll_call(connection, settings)


def _last_heard(connection: sa.Connection, numbers: list[int]) -> dict[int, datetime]:
    latest = [
        sa.select(sa.func.max(column)).where(_theirs(column)).scalar_subquery() for column in _TIMES
    ]
    query = sa.select(participants.c.id, participants.c.consented_at, *latest)
    rows = connection.execute(query.where(participants.c.id.in_(numbers)))
    return {number: max(filter(None, times)) for number, *times in rows}


def _theirs(column: sa.Column) -> sa.ColumnElement[bool]:
    return column.table.c.participant_id == participants.c.id
