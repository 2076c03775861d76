"""Letting participants in, and knowing them again."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from ..stimuli.errors import InputError
from .database import Database, now
from .design import Design, frozen_designs
from .facts import Signer, read_facts
from .places import claim_place, drop_out, trial_order
from .recruiting.codes import new_code
from .recruiting.service import Entry, Recruiter
from .schema import participants
from .settings import Settings

Kind = Literal["human", "preview", "simulated"]

_MOST_AT_ONCE = 5000


class TurnedAway(InputError):
    """The message is for the participant."""


@dataclass(frozen=True)
class Participant:
    """What never changes about a participant."""

    id: int
    kind: Kind
    key: str  # secret; shuffles their trials
    order: dict[str, int]  # the trial number of each of their items, from 1, in that order
    entry: Entry


@dataclass(frozen=True)
class Door:
    settings: Settings
    database: Database
    design: Design
    recruiter: Recruiter

    @property
    def sign(self) -> Signer:
        return self.recruiter.sign

    def arrival(self, query: dict[str, str]) -> tuple[Kind, Entry]:
        """Who has come, from the query of the address that they opened."""
        kinds: tuple[Kind, ...] = ("preview", "simulated")
        kind: Kind = next((kind for kind in kinds if kind in query), "human")
        if kind != "human" and not self.sign.accepts(query[kind], kind):
            raise TurnedAway("This link is not valid.")
        try:
            return kind, self.recruiter.entry(query, required=kind == "human")
        except InputError as error:
            raise TurnedAway(str(error)) from None

    def token_of(self, kind: Kind, entry: Entry) -> str | None:
        """A recruited person's token follows from their ids, so any browser finds their place."""
        return entry.worker and self.sign("token", kind, entry.worker, entry.assignment)

    def enrol(self, token: str, query: dict[str, str], browser: str) -> None:
        """Give the holder of `token` a place, unless they have one."""
        kind, entry = self.arrival(query)
        if self.token_of(kind, entry) not in (None, token):
            raise TurnedAway("This link is not valid.")
        with self.database.writing() as connection:
            known = sa.select(participants.c.id).filter_by(token_sha256=_digest(token))
            if connection.execute(known).first():
                return
            place = self._place(connection, kind, entry)
            row = {
                "token_sha256": _digest(token),
                "design_id": self.design.id,
                "kind": kind,
                "order_key": secrets.token_hex(16),
                "consented_at": now(),
                "place": place,
                "worker": entry.worker,
                # Without a recruiter's id, the completion code stands for the assignment.
                "assignment": entry.assignment or new_code(),
                "browser": "".join(filter(str.isprintable, browser))[:300],
            }
            connection.execute(sa.insert(participants), row)

    def find(self, token: str) -> Participant | None:
        query = sa.select(participants).filter_by(
            token_sha256=_digest(token), design_id=self.design.id
        )
        with self.database.reading() as connection:
            row = connection.execute(query).first()
        if row is None:
            return None
        order = trial_order(self.settings, self.design, row.place, row.order_key)
        return Participant(
            row.id, row.kind, row.order_key, order, Entry(row.worker, row.assignment)
        )

    def _place(self, connection: sa.Connection, kind: Kind, entry: Entry) -> int:
        same_kind = sa.select(participants.c.id).filter_by(kind=kind)
        if entry.worker:
            if connection.execute(same_kind.filter_by(worker=entry.worker)).first():
                raise TurnedAway(
                    "You have taken part in this study before. Please return the task."
                )
            # A returned assignment goes to the next worker under the same id.
            drop_out(
                connection,
                list(connection.scalars(same_kind.filter_by(assignment=entry.assignment))),
            )
        facts, quota = read_facts(connection), None
        if kind == "human":
            if facts.get("closed") and not entry.worker:
                raise TurnedAway("This study has closed. Thank you for your interest.")
            if frozen_designs(connection) - {self.design.id}:  # this server has not been restarted
                raise TurnedAway("This study is being updated. Please try again in a few minutes.")
            quota = quota_of(self.settings, facts)
        place = claim_place(connection, self.settings, self.design, kind, quota, bool(entry.worker))
        active = sa.select(sa.func.count()).select_from(
            same_kind.filter_by(status="active").subquery()
        )
        if place is None or connection.execute(active).scalar_one() >= _MOST_AT_ONCE:
            raise TurnedAway("This study is full at the moment. Thank you for your interest.")
        return place


def quota_of(settings: Settings, facts: dict[str, str]) -> int | None:
    """How many usable participants are wanted: the study file's number, or that of an extension."""
    return max(settings.assignment.participants or 0, int(facts.get("quota", 0))) or None


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
