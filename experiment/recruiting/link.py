"""A plain link. Each finisher gets a code of their own, and you pay them yourself."""

import re
from decimal import Decimal
from typing import Any

from ..facts import read_facts, write_fact
from ..participants import quota_of
from .service import Cost, Entry, Offer, Recruiter, Submission


class Link(Recruiter):
    handed_in = ""  # any text that holds the codes which people gave you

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
        # Near misses are taken too, so that a mistyped code is reported and not passed over.
        codes = dict.fromkeys(
            re.findall(r"\bC(?=[A-Z]*\d)[0-9A-Z]{8,12}\b|\bC[A-F]{10}\b", self.handed_in.upper())
        )
        return [Submission(Entry(None, code), "submitted", self.settings.reward) for code in codes]

    def approve(self, submission: Submission) -> None:
        """Nothing to send: the payroll's own record is the approval."""

    def fees(self, amounts: list[Decimal]) -> Decimal:
        return Decimal(0)

    def has_bonus(self, submission: Submission, amount: Decimal) -> bool:
        return False

    def send_bonus(self, submission: Submission, amount: Decimal) -> None:
        """Nothing to send, as with the reward."""
