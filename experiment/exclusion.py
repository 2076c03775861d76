"""Who is left out of the analysis, and why. Their rows stay."""

from typing import Any

import sqlalchemy as sa

from ..stimuli.errors import InputError
from .schema import participants
from .settings import ExclusionSettings

_PREFIXES = {"human": "p", "simulated": "sim", "preview": "preview"}


def pseudonym(kind: str, number: int) -> str:
    return f"{_PREFIXES[kind]}{number:04d}"


def exclusion(participant: Any, rules: ExclusionSettings) -> str:
    """The reason for a row of `participants`, or "" for someone who counts."""
    if rules.observers and pseudonym(participant.kind, participant.id) in rules.observers:
        return "listed in the study file"
    if participant.status not in ("active", "finished"):
        return {"dropped": "dropped out", "screened_out": "failed the headphone check"}.get(
            participant.status, participant.status
        )
    if _exceeds(participant.missed_catches, rules.max_missed_catches):
        return f"missed {participant.missed_catches} catch trials"
    if _exceeds(participant.focus_losses, rules.max_focus_losses):
        return f"left the page {participant.focus_losses} times"
    if _exceeds(rules.min_median_rt_ms, participant.median_rt_ms):
        return f"median response time of {participant.median_rt_ms} ms"
    return ""


def refuse_strangers(connection: sa.Connection, rules: ExclusionSettings) -> None:
    """A mistyped pseudonym would leave the person who was meant in the data, and in the bonus."""
    rows = connection.execute(sa.select(*participants.c["kind", "id"]))
    if strangers := set(rules.observers) - {pseudonym(*row) for row in rows}:
        raise InputError(
            f"exclude.observers lists {min(strangers)}, who has not taken part; correct it"
        )


def _exceeds(value: int | None, limit: int | None) -> bool:
    return value is not None and limit is not None and value > limit
