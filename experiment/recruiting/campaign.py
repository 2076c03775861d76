"""Launching, extending and stopping the recruitment of a study."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from pathlib import Path

import sqlalchemy as sa

from ...stimuli.errors import InputError, unknown
from ..database import Database, open_database
from ..design import Design, prepare
from ..exclusion import exclusion, refuse_strangers
from ..facts import read_facts, write_fact
from ..participants import quota_of
from ..places import clips_of_place, update_statuses
from ..schema import participants
from ..served import refuse_stale_server
from ..study import Study, load_study
from .link import Link
from .mturk import MTurk
from .prolific import Prolific
from .service import Offer, Recruiter

RECRUITERS: dict[str, type[Recruiter]] = {"link": Link, "mturk": MTurk, "prolific": Prolific}

Confirm = Callable[[str], bool]
"""Shown what is about to be spent or published. Nothing is, unless it returns true."""


def recruiter_class(service: str) -> type[Recruiter]:
    if service not in RECRUITERS:
        raise unknown("recruit.service", service, RECRUITERS)
    return RECRUITERS[service]


def recruiter_for(study: Study, database: Database, live: bool | None = None) -> Recruiter:
    """By default it is live if the study has ever been launched live."""
    service = study.settings.recruit.service
    chosen = recruiter_class(service)
    with database.reading() as connection:
        launched = read_facts(connection).get("live")
    if launched not in (None, service):
        raise InputError(f"the study was launched on {launched}; set recruit.service back to that")
    return chosen(study, database, launched is not None if live is None else live)


@contextmanager
def recruiting(study: Path | str, live: bool | None = None) -> Iterator[Recruiter]:
    loaded = load_study(study)
    with (
        open_database(loaded) as database,
        closing(recruiter_for(loaded, database, live)) as recruiter,
    ):
        yield recruiter


def launch(study: Path | str, confirm: Confirm, live: bool = False) -> str:
    """Publish the study's places, or whichever of them a former attempt did not."""
    with recruiting(study, live) as recruiter:
        total = recruiter.study.settings.assignment.participants
        if total is None:
            raise InputError("set assignment.participants to the number of people you want")
        return _publish(recruiter, recruiter.offer(), total, confirm)


def extend(study: Path | str, confirm: Confirm, quota: int | None = None) -> str:
    """Publish enough places to end with `quota` usable people, by default the present quota."""
    with recruiting(study) as recruiter:
        offer, (counts, present) = recruiter.offer(), _tally(recruiter)
        wanted = quota or present or 0
        if wanted < (present or 0):
            raise InputError(
                f"the quota is already {present}; to end early, use `clonk recruit stop`"
            )
        total = recruiter.total_for(wanted, counts["usable"], offer)
        return _publish(recruiter, offer, total, confirm, wanted)


def stop(study: Path | str) -> str:
    with recruiting(study) as recruiter:
        return f"Recruiter: {recruiter.where()}\n{recruiter.stop()} Those under way can finish."


def status(study: Path | str) -> dict[str, int | str | None]:
    with recruiting(study) as recruiter:
        counts, quota = _tally(recruiter)
        names = ("usable", "excluded", "active", "dropped", "screened_out", "withdrawn")
        return {
            "recruiter": recruiter.where(),
            "database": recruiter.database.name,
            "quota": quota,
            **recruiter.status(),
            **{name.replace("_", " "): counts[name] for name in names},
        }


def totals(recruiter: Recruiter, to_participants: Decimal, fees: Decimal) -> str:
    """The lines that end every confirmation."""
    return (
        f"Recruiter: {recruiter.where()}\nDatabase: {recruiter.database.name}\n"
        f"Total: {to_participants + fees:.2f} {recruiter.settings.currency} "
        f"({to_participants:.2f} to participants, {fees:.2f} in fees)"
    )


def _publish(
    recruiter: Recruiter, offer: Offer, total: int, confirm: Confirm, quota: int | None = None
) -> str:
    study, database = recruiter.study, recruiter.database
    design = prepare(study, database)
    refuse_stale_server(study, database)
    more = total - offer.published
    if more > 0 and not confirm(_quotation(recruiter, design, more)):
        raise InputError("not confirmed, so nothing was published")
    if recruiter.live:
        # Before the service is told, so that `stop` and `pay` look there even after a crash.
        write_fact(database, "live", study.settings.recruit.service)
        write_fact(database, "launched design", str(design.id))
    outcome = (
        recruiter.publish(total)
        if more > 0
        else f"Nothing to add: {offer.published} places are published already. "
        "`clonk recruit status` counts who has taken them."
    )
    if quota is not None and recruiter.live:
        write_fact(database, "quota", str(quota))
    return outcome


def _quotation(recruiter: Recruiter, design: Design, places: int) -> str:
    settings, cost = recruiter.study.settings, recruiter.cost(places)
    most_right = max(
        sum(
            len(design.blocks[name].tasks) * len(items)
            for name, items in clips_of_place(settings, design, place).items()
        )
        for place in range(len(design.blocks))
    )
    lines = [
        f"Publish {places} places for “{settings.title}”.",
        totals(recruiter, cost.to_participants, cost.fees),
    ]
    if bonus := settings.recruit.bonus + settings.recruit.bonus_per_correct * most_right:
        most = places * bonus + recruiter.fees([bonus] * places)
        lines.append(f"Bonuses can later add up to {most:.2f} with fees.")
    return "\n".join(lines)


def _tally(recruiter: Recruiter) -> tuple[Counter[str], int | None]:
    """People by status, with the finished split into usable and excluded; and the quota."""
    settings, counts = recruiter.study.settings, Counter[str]()
    update_statuses(recruiter.database, settings)
    with recruiter.database.reading() as connection:
        refuse_strangers(connection, settings.exclude)
        quota = quota_of(settings, read_facts(connection))
        for row in connection.execute(sa.select(participants).filter_by(kind="human")):
            outcome = "excluded" if exclusion(row, settings.exclude) else "usable"
            counts[outcome if row.status == "finished" else row.status] += 1
    return counts, quota
