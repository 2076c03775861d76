"""Paying: a reconciliation of the recruiter's submissions with our finishers, safe to repeat."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ...stimuli.errors import InputError
from ...stimuli.parallel import Progress, silent
from ..exclusion import exclusion, pseudonym, refuse_strangers
from ..schema import answers, participants, payments
from .campaign import Confirm, recruiting, totals
from .service import Entry, Recruiter, Refused, ServiceError, Submission


@dataclass(frozen=True)
class Payment:
    number: int  # of the participant
    observer: str
    kind: str  # reward or bonus
    amount: Decimal
    submission: Submission


@dataclass
class Payroll:
    database: str
    paid: list[Payment] = field(default_factory=list)
    earlier: list[Payment] = field(default_factory=list)  # made by a former run
    owed_nothing: dict[str, Entry] = field(default_factory=dict)  # valid, in an unpaid study
    unmatched: list[Entry] = field(default_factory=list)  # handed in without having finished
    unconfirmed: dict[str, Entry] = field(default_factory=dict)  # finished, but not handed in


def pay(
    study: Path | str,
    confirm: Confirm,
    codes: str = "",
    was_paid: Iterable[str] = (),
    was_not_paid: Iterable[str] = (),
    progress: Progress = silent,
) -> Payroll:
    """Approve everyone whom both sides know to have finished, and send their bonuses.

    For a plain link, `codes` is text that holds the codes handed in, as from `read_codes`.
    `was_paid` and `was_not_paid` settle bonuses that were in doubt.
    """
    with recruiting(study) as recruiter:
        claims = recruiter.claims(codes)
        _settle(recruiter, set(was_paid), set(was_not_paid))
        payroll = Payroll(recruiter.database.name)
        due = _due(recruiter, claims, payroll)
        if not due:
            return payroll
        amounts, kinds = [payment.amount for payment in due], [payment.kind for payment in due]
        asked = f"Rewards to pay: {kinds.count('reward')}. Bonuses to pay: {kinds.count('bonus')}."
        if not confirm(
            f"{asked}\n{totals(recruiter, sum(amounts, Decimal(0)), recruiter.fees(amounts))}"
        ):
            raise InputError("not confirmed, so nothing was paid")
        for done, payment in enumerate(due, 1):
            if _send(recruiter, payment):
                payroll.paid.append(payment)
            progress("Paying", done, len(due))
        return payroll


def _due(recruiter: Recruiter, claims: list[Submission], payroll: Payroll) -> list[Payment]:
    kind = recruiter.paid_kind()
    right = (
        sa.select(sa.func.count())
        .where(answers.c.participant_id == participants.c.id, answers.c.response == answers.c.truth)
        .scalar_subquery()
    )
    with recruiter.database.reading() as connection:
        refuse_strangers(connection, recruiter.study.settings.exclude)
        query = sa.select(participants, right.label("correct")).filter_by(
            kind=kind, status="finished"
        )
        finished = {Entry(row.worker, row.assignment): row for row in connection.execute(query)}
        ledger: dict[int, dict[str, Any]] = {}
        for row in connection.execute(sa.select(payments)):
            ledger.setdefault(row.participant_id, {})[row.kind] = row
        erased = sa.select(participants.c.assignment).filter_by(status="withdrawn")
        settled = {Entry(None, code) for code in connection.scalars(erased)}

    due, doubtful = [], []
    for submission in claims:
        person = finished.pop(submission.entry, None)
        if person is None:
            if submission.status == "submitted" and submission.entry not in settled:
                payroll.unmatched.append(submission.entry)
            continue
        observer = pseudonym(kind, person.id)
        entered = ledger.get(person.id, {})
        earned = {"reward": submission.reward, "bonus": _bonus(recruiter, person)}
        earned |= {what: Decimal(row.cents) / 100 for what, row in entered.items()}
        if not any(earned.values()):
            payroll.owed_nothing[observer] = submission.entry
        for what, amount in earned.items():
            if not amount:
                continue
            payment = Payment(person.id, observer, what, amount, submission)
            state = entered[what].state if what in entered else None
            # The service is asked even with nothing in the ledger, which may be from a backup.
            shown = state == "paid" or _shown(recruiter, payment)
            if shown:
                payroll.earlier.append(payment)
                if state != "paid":
                    _enter(recruiter, payment, "paid")
            elif (shown is None and state is None) or (
                state == "sending" and not recruiter.repeats_bonus_safely
            ):
                _enter(recruiter, payment, "sending")
                doubtful.append(payment)
            else:
                due.append(payment)
    if doubtful:
        raise _in_doubt(doubtful[0])
    payroll.unconfirmed = {
        pseudonym(kind, row.id): entry
        for entry, row in finished.items()
        if "reward" not in ledger.get(row.id, {})
    }
    return due


def _shown(recruiter: Recruiter, payment: Payment) -> bool | None:
    if payment.kind == "reward":
        return payment.submission.status == "approved"
    return recruiter.has_bonus(payment.submission, payment.amount)


def _bonus(recruiter: Recruiter, person: Any) -> Decimal:
    if exclusion(person, recruiter.study.settings.exclude):
        return Decimal(0)
    earned = recruiter.settings.bonus + recruiter.settings.bonus_per_correct * person.correct
    return earned.quantize(Decimal("0.01"), ROUND_HALF_UP)


def _send(recruiter: Recruiter, payment: Payment) -> bool:
    """False if another run has made or begun this payment in the meantime."""
    if payment.kind == "reward":
        recruiter.approve(payment.submission)
        return _enter(recruiter, payment, "paid") is None
    earlier = _enter(recruiter, payment, "sending")
    if earlier == "paid" or (earlier == "sending" and not recruiter.repeats_bonus_safely):
        return False
    try:
        recruiter.send_bonus(payment.submission, payment.amount)
    except Refused:
        _enter(recruiter, payment, "owed")
        raise
    except ServiceError:
        if recruiter.repeats_bonus_safely:
            raise
        if not recruiter.has_bonus(payment.submission, payment.amount):
            raise _in_doubt(payment) from None
    _enter(recruiter, payment, "paid")
    return True


def _enter(recruiter: Recruiter, payment: Payment, state: str) -> str | None:
    """Commit a payment's state, unless it is paid already. Returns the state that it had."""
    key = {"participant_id": payment.number, "kind": payment.kind}
    with recruiter.database.writing() as connection:
        earlier = connection.scalar(sa.select(payments.c.state).filter_by(**key))
        if earlier is None:
            connection.execute(
                sa.insert(payments).values(**key, cents=int(100 * payment.amount), state=state)
            )
        elif earlier != "paid":
            connection.execute(sa.update(payments).filter_by(**key).values(state=state))
    return earlier


def _settle(recruiter: Recruiter, was_paid: set[str], was_not_paid: set[str]) -> None:
    with recruiter.database.writing() as connection:
        numbers = connection.scalars(
            sa.select(payments.c.participant_id).filter_by(state="sending")
        )
        doubtful = {pseudonym(recruiter.paid_kind(), number): number for number in numbers}
        for observer in sorted(was_paid | was_not_paid):
            if observer not in doubtful or observer in was_paid & was_not_paid:
                raise InputError(
                    f"{observer} has no bonus in doubt, or is named twice; leave the option out"
                )
            change = sa.update(payments).values(state="paid" if observer in was_paid else "owed")
            connection.execute(change.filter_by(participant_id=doubtful[observer], kind="bonus"))


def _in_doubt(payment: Payment) -> InputError:
    return InputError(
        f"the service cannot say whether the bonus of {payment.amount:.2f} for {payment.observer} "
        f"(submission {payment.submission.entry.assignment}) went through; look on its site, then "
        f"repeat with --was-paid {payment.observer} or --was-not-paid {payment.observer}"
    )
