"""A plain link. Each finisher gets a code of their own, and you pay them yourself."""

from decimal import Decimal
from typing import Any

from ...stimuli.errors import InputError
from ..facts import read_facts, write_fact
from ..participants import quota_of
from .codes import codes_in
from .service import Cost, Entry, Offer, Recruiter, Submission


class Link(Recruiter):
    def entry(self, query: dict[str, str], required: bool) -> Entry:
        return Entry()

    def exit(self, entry: Entry, query: dict[str, str], finished: bool) -> dict[str, Any]:
        if not finished:
            return {"text": "You can close this page."}
        return {"text": "Give this code to whoever invited you.", "code": entry.assignment}

    def where(self) -> str:
        return "a plain link (you send the money)"

    def offer(self) -> Offer:
        with self.database.reading() as connection:
            facts = read_facts(connection)
        # A link refills its own quota, so its places are the quota, from launch to stop.
        places = (quota_of(self.study.settings, facts) or 0) if facts.get("closed") == "" else 0
        return Offer(places, places)

    def total_for(self, quota: int, usable: int, offer: Offer) -> int:
        return quota

    def status(self) -> dict[str, int | str]:
        with self.database.reading() as connection:
            return {"link": "closed" if read_facts(connection).get("closed") else "open"}

    def cost(self, places: int) -> Cost:
        return Cost(places * self.settings.reward, Decimal(0))

    def publish(self, total: int) -> str:
        if total > (self.study.settings.assignment.participants or 0):
            write_fact(self.database, "quota", str(total))
        write_fact(self.database, "closed", "")
        return f"Send people to {self.settings.url or 'the address that `clonk serve` prints'}"

    def stop(self) -> str:
        write_fact(self.database, "closed", "yes")
        return "The link is closed."

    def submissions(self) -> list[Submission]:
        return []  # people give their codes to the experimenter

    def claims(self, codes: str) -> list[Submission]:
        if not codes:
            raise InputError("give --codes a file that holds the codes which people handed in")
        reward = self.settings.reward
        return [Submission(Entry(None, code), "submitted", reward) for code in codes_in(codes)]

    def approve(self, submission: Submission) -> None:
        """Nothing to send: the payroll's own record is the approval."""

    def fees(self, amounts: list[Decimal]) -> Decimal:
        return Decimal(0)

    def has_bonus(self, submission: Submission, amount: Decimal) -> bool:
        return False

    def send_bonus(self, submission: Submission, amount: Decimal) -> None:
        """Nothing to send, as with the reward."""
