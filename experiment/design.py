"""A design: the clips that one version of a study file led to, recorded in the database."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from ..stimuli.bank import bank_digest, solve_missing
from ..stimuli.drop import Drop
from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from . import schema
from .clips import (
    Clip,
    Role,
    draw_stimuli,
    from_stored_form,
    make_clips,
    restore_clips,
    stored_form,
)
from .database import Database
from .facts import read_facts
from .scene import SceneSettings
from .study import STUDY_FILE, Study
from .tasks import Block


@dataclass(frozen=True)
class Design:
    id: int
    bank: str  # the digest of the bank that made the clips
    clips: dict[str, Clip]  # by item
    scene: SceneSettings
    prior: Any  # of the scene's own type
    blocks: dict[str, Block] = field(compare=False)

    @cached_property
    def has_catch_trials(self) -> bool:
        return bool(self.select("catch"))

    def heard_by_models(self) -> list[str]:
        """The blocks whose answers follow from the latents of the scene."""
        return [name for name, block in self.blocks.items() if block.simulated]

    def select(self, role: Role, block: str | None = None) -> list[Clip]:
        """The clips with this role, in one block or in all."""
        return [c for c in self.clips.values() if c.role == role and block in (None, c.block)]


def prepare(study: Study, database: Database, progress: Progress = silent) -> Design:
    """The design that the study file describes, with all its clips on disk and checked."""
    settings = json.dumps(study.design())
    with database.reading() as connection:
        _refuse_change(study, settings, connection)
        found = _find(study, settings, connection)
    if found is not None:
        restore_clips(study, found.clips.values())
        return found

    stimuli = list(draw_stimuli(study))
    clips: dict[str, Clip] = {}
    solve_missing((s.body for *_, s in stimuli if isinstance(s, Drop)), progress)
    progress("Rendering clips", 0, len(stimuli))
    for clip in make_clips(study, stimuli):
        if (twin := clips.setdefault(clip.item, clip)) is not clip:
            raise InputError(f"{twin.stimulus} and {clip.stimulus} are the same sound; remove one")
        progress("Rendering clips", len(clips), len(stimuli))
    with database.writing() as connection:
        # Another process may have prepared the same study in the meantime.
        return _find(study, settings, connection) or _record(study, settings, clips, connection)


def frozen_designs(connection: sa.Connection) -> set[int]:
    """Those that a person has taken part in, or that have been launched live."""
    people = schema.participants.c
    taken = sa.select(people.design_id).where(people.kind == "human", people.status != "withdrawn")
    launched = read_facts(connection).get("launched design")
    return {*connection.scalars(taken.distinct()), *([int(launched)] if launched else [])}


def _refuse_change(study: Study, settings: str, connection: sa.Connection) -> None:
    query = sa.select(schema.designs.c.settings).where(
        schema.designs.c.id.in_(frozen_designs(connection))
    )
    in_use = connection.scalars(query).all()
    if in_use and settings not in in_use:
        old, new = json.loads(in_use[0]), json.loads(settings)
        name = next(name for name in old | new if old.get(name) != new.get(name))
        was, now = (version.get(name, "its default") for version in (old, new))
        raise InputError(
            f"the study has begun with {name} = {was}, and {study.folder / STUDY_FILE} "
            f"now has {now}; change it back, or copy the file into a new folder. "
            "If only you have taken part, `clonk erase` yourself"
        )


def _find(study: Study, settings: str, connection: sa.Connection) -> Design | None:
    design = connection.execute(sa.select(schema.designs).filter_by(settings=settings)).first()
    if design is None:
        return None
    rows = connection.execute(
        sa.select(schema.clips).filter_by(design_id=design.id).order_by(schema.clips.c.position)
    )
    clips = {}
    for row in rows:
        stimulus = from_stored_form(study, row.block, row.role, row.latents)
        clips[row.item] = Clip(row.block, row.role, row.sha256, stimulus, row.truths, row.poses)
    return Design(design.id, design.bank, clips, study.settings.scene, study.prior, study.blocks)


def _record(
    study: Study, settings: str, clips: dict[str, Clip], connection: sa.Connection
) -> Design:
    insert = sa.insert(schema.designs).values(settings=settings, bank=bank_digest())
    number = connection.execute(insert.returning(schema.designs.c.id)).scalar_one()
    rows = [
        {
            "design_id": number,
            "item": clip.item,
            "position": position,
            "block": clip.block,
            "role": clip.role,
            "sha256": clip.sha256,
            "latents": stored_form(study, clip.stimulus),
            "truths": clip.truths,
            "poses": clip.poses,
        }
        for position, clip in enumerate(clips.values())
    ]
    connection.execute(sa.insert(schema.clips), rows)
    return Design(number, bank_digest(), clips, study.settings.scene, study.prior, study.blocks)
