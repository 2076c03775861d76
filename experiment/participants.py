"""Participants: their enrolment, their order of trials and their answers."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.dialects.sqlite import insert

from ..stimuli.errors import InputError
from . import schema
from .database import Database
from .design import Design

Kind = Literal["human", "simulated"]

_ADD_ANSWER = insert(schema.answers).on_conflict_do_nothing()
_ADD_PARTICIPANT = insert(schema.participants).on_conflict_do_nothing()


class Trial(BaseModel):
    """What a participant sends after one clip."""

    model_config = ConfigDict(extra="forbid", strict=True)

    item: str
    responses: dict[str, str]  # by task
    rt_ms: int | None = Field(ge=0, lt=2**31)  # from the start of the first play to the answer
    plays: int = Field(ge=0, lt=2**31)


@dataclass(frozen=True)
class Participant:
    id: int
    kind: Kind
    order: dict[str, int]  # the trial number of each test item, from 1, in that order


def pseudonym(kind: str, number: int) -> str:
    return f"{'p' if kind == 'human' else 'sim'}{number:04d}"


def enrol(database: Database, design: Design, token: str, kind: Kind) -> None:
    """Give the holder of `token` a place, unless they have one."""
    row = {
        "token_sha256": _digest(token),
        "design_id": design.id,
        "kind": kind,
        "order_key": secrets.token_hex(16),
        "consented_at": _now(),
    }
    with database.writing() as connection:
        connection.execute(_ADD_PARTICIPANT, row)


def find_participant(database: Database, design: Design, token: str) -> Participant | None:
    query = sa.select(schema.participants).filter_by(
        token_sha256=_digest(token), design_id=design.id
    )
    with database.reading() as connection:
        row = connection.execute(query).first()
    if row is None:
        return None
    # Sorting by a keyed hash shuffles the same way under every version of every library.
    items = [
        clip.item
        for block in design.blocks
        for clip in sorted(
            design.select("test", block), key=lambda c: _digest(row.order_key + c.item)
        )
    ]
    return Participant(row.id, row.kind, {item: trial for trial, item in enumerate(items, 1)})


def answered_items(database: Database, participant: Participant) -> set[str]:
    query = sa.select(schema.answers.c.item).filter_by(participant_id=participant.id)
    with database.reading() as connection:
        return set(connection.scalars(query))


def save_trial(database: Database, design: Design, participant: Participant, trial: Trial) -> None:
    """Commit one row for each of the trial's answers. The first answer to a clip stands."""
    clip = design.clips.get(trial.item)
    if clip is None or clip.block is None or clip.item not in participant.order:
        raise InputError("that item is not one of this study's test clips")
    options = {task.name: task.options for task in design.blocks[clip.block].tasks}
    if trial.responses.keys() != options.keys():
        raise InputError(f"this clip needs responses to exactly: {', '.join(options)}")
    for task, response in trial.responses.items():
        if response not in options[task]:
            raise InputError(f"the response to {task} must be one of: {', '.join(options[task])}")
    shared = {
        "participant_id": participant.id,
        "item": clip.item,
        "trial": participant.order[clip.item],
        "rt_ms": trial.rt_ms,
        "plays": trial.plays,
        "answered_at": _now(),
    }
    rows = [
        shared | {"task": task, "truth": clip.truths[task], "response": response}
        for task, response in trial.responses.items()
    ]
    with database.writing() as connection:
        connection.execute(_ADD_ANSWER, rows)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
