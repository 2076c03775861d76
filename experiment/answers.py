"""Checking what a participant sends, and committing it. The first answer to anything stands."""

from dataclasses import dataclass
from threading import Lock
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from ..stimuli.errors import InputError
from . import schema
from .database import Database, now
from .design import Design
from .participants import Participant
from .tasks import NO_ANSWER

_WITHDRAWN = sa.select(schema.participants.c.id).where(
    schema.participants.c.id.in_(sa.bindparam("numbers", expanding=True)),
    schema.participants.c.status == "withdrawn",
)


class Trial(BaseModel):
    """What a participant sends after one clip."""

    model_config = ConfigDict(extra="forbid", strict=True)

    item: str
    responses: dict[str, str]  # by task; none for "I heard beeps"
    rt_ms: int | None = Field(ge=0, lt=2**31)  # from the start of the first play to the answer
    plays: int = Field(ge=0, le=100_000)
    focus_losses: int = Field(default=0, ge=0, le=10_000)


class Withdrawn(Exception):
    """The participant has been erased, and nothing more of theirs is stored."""


@dataclass
class _Save:
    participant: int
    table: sa.Table
    rows: list[dict[str, Any]]
    stored: bool | None = None  # False for someone withdrawn


class Recorder:
    """Saves that arrive during one commit share the next, and so share its wait for the disk."""

    def __init__(self, database: Database, design: Design) -> None:
        self._database, self._design = database, design
        self._inserts = {t: database.insert_new(t) for t in (schema.answers, schema.records)}
        self._waiting: list[_Save] = []
        self._turn = Lock()

    def save_trial(self, participant: Participant, trial: Trial) -> None:
        """Commit one row for each of the trial's answers."""
        clip = self._design.clips.get(trial.item)
        if clip is None or clip.block is None or clip.item not in participant.order:
            raise InputError("that item is not one of your test clips")
        options = {task.name: task.options for task in self._design.blocks[clip.block].tasks}
        may_be_beeps = self._design.has_catch_trials and not trial.responses
        if trial.responses.keys() != options.keys() and not may_be_beeps:
            raise InputError(f"this clip needs responses to exactly: {', '.join(options)}")
        for task, response in trial.responses.items():
            if response not in options[task]:
                raise InputError(
                    f"the response to {task} must be one of: {', '.join(options[task])}"
                )
        if clip.role == "catch":
            return self.save_record(participant, clip.item, trial.model_dump(exclude={"item"}))
        shared = {
            "participant_id": participant.id,
            "item": clip.item,
            "trial": participant.order[clip.item],
            "rt_ms": trial.rt_ms,
            "plays": trial.plays,
            "focus_losses": trial.focus_losses,
            "answered_at": now(),
        }
        rows = [
            shared
            | {"task": task, "truth": truth, "response": trial.responses.get(task, NO_ANSWER)}
            for task, truth in clip.truths.items()
        ]
        return self._commit(_Save(participant.id, schema.answers, rows))

    def save_record(self, participant: Participant, step: str, data: dict[str, Any]) -> None:
        row = {"participant_id": participant.id, "step": step, "data": data, "recorded_at": now()}
        self._commit(_Save(participant.id, schema.records, [row]))

    def _commit(self, mine: _Save) -> None:
        self._waiting.append(mine)
        with self._turn:
            if mine.stored is None:
                batch = [self._waiting.pop(0) for _ in range(len(self._waiting))]
                # If the commit that took it has failed, this save is tried again here.
                self._write(batch if any(save is mine for save in batch) else [mine, *batch])
        if not mine.stored:
            raise Withdrawn

    def _write(self, batch: list[_Save]) -> None:
        with self._database.writing() as connection:
            gone = set(connection.scalars(_WITHDRAWN, {"numbers": [s.participant for s in batch]}))
            for table, insert in self._inserts.items():
                kept = [s for s in batch if s.table is table and s.participant not in gone]
                if kept:
                    connection.execute(insert, [row for save in kept for row in save.rows])
        for save in batch:
            save.stored = save.participant not in gone
