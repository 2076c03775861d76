"""What every recruiter does.

A service's own records say what has been published, so each method can be repeated after a crash.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from ...stimuli.errors import InputError
from ..database import Database
from ..facts import Signer
from ..study import Study


class ServiceError(InputError):
    """The service could not be reached or failed. What was asked may or may not have happened."""


class Refused(ServiceError):
    """The service said no, so nothing happened."""


@dataclass(frozen=True)
class Entry:
    """A recruiter's ids for one person's turn at the study."""

    worker: str | None = None
    assignment: str | None = None


@dataclass(frozen=True)
class Offer:
    published: int  # places so far
    open: int  # of those, the ones that someone holds or can still take


@dataclass(frozen=True)
class Cost:
    to_participants: Decimal
    fees: Decimal  # with any tax


@dataclass(frozen=True)
class Submission:
    entry: Entry
    status: Literal["submitted", "approved"]
    reward: Decimal


class Recruiter(ABC):
    """With `live` false it spends nothing: it uses the service's sandbox, or makes a draft.

    The methods that are not abstract suit a service that counts places and takes submissions.
    """

    repeats_bonus_safely = True
    usual_fee = 0.0  # as a share of the pay, for planning without asking the service

    def __init__(self, study: Study, database: Database, live: bool) -> None:
        self.study, self.database, self.live = study, database, live
        self.settings = study.settings.recruit
        self.sign = Signer(database)
        self.label = f"clonk-{self.sign('label')[:16]}"  # marks this study's things at the service

    @abstractmethod
    def entry(self, query: dict[str, str], required: bool) -> Entry:
        """Read the ids in a participant's address. An `InputError` is shown to them."""

    @abstractmethod
    def exit(self, entry: Entry, query: dict[str, str], finished: bool) -> dict[str, Any]:
        """The last page: `text`, and perhaps a `code` and a `button`.

        The button follows a `link`, or sends a `form` (`action` and `fields`).
        """

    @abstractmethod
    def where(self) -> str:
        """The service and the mode, in words."""

    @abstractmethod
    def offer(self) -> Offer: ...

    @abstractmethod
    def cost(self, places: int) -> Cost:
        """Of publishing this many more places."""

    @abstractmethod
    def publish(self, total: int) -> str:
        """Raise the number of places ever published to `total`, and say where they are."""

    @abstractmethod
    def stop(self) -> str:
        """Let nobody else start, and say what was closed."""

    @abstractmethod
    def submissions(self) -> list[Submission]:
        """Everyone who the service says has handed in their work."""

    @abstractmethod
    def approve(self, submission: Submission) -> None: ...

    @abstractmethod
    def fees(self, amounts: list[Decimal]) -> Decimal:
        """On paying each of these."""

    @abstractmethod
    def has_bonus(self, submission: Submission, amount: Decimal) -> bool | None:
        """Whether the service shows that it has paid this bonus. None if it shows another."""

    @abstractmethod
    def send_bonus(self, submission: Submission, amount: Decimal) -> None: ...

    def paid_kind(self) -> str:
        """The kind of participant that this recruiter sends."""
        return "human"

    def total_for(self, quota: int, usable: int, offer: Offer) -> int:
        """How many places must have been published in all, to end with `quota` usable people."""
        if not offer.published:
            raise InputError("nothing is published yet; run `clonk recruit launch` first")
        return offer.published + quota - usable - offer.open

    def status(self) -> dict[str, int | str]:
        offer, handed_in = self.offer(), Counter(found.status for found in self.submissions())
        return {
            "places published": offer.published,
            "places open": offer.open,
            "awaiting approval": handed_in["submitted"],
            "approved": handed_in["approved"],
        }

    def claims(self, codes: str) -> list[Submission]:
        """Those who ask to be paid. `codes` is text that holds the codes handed in."""
        if codes:
            raise InputError(
                f"{self.settings.service} collects the codes itself; leave out --codes"
            )
        return self.submissions()

    def close(self) -> None:
        """Close the connection that a subclass keeps as its cached `_client`, if it was made."""
        if "_client" in vars(self):
            vars(self)["_client"].close()

    def public_url(self) -> str:
        url = self.settings.url
        if not re.fullmatch(r"https://[^\s?#]+", url):
            raise InputError(
                'set recruit.url to the study\'s public address, as in "https://example.org/"'
            )
        return url if url.endswith("/") else f"{url}/"


def entry_from(
    query: dict[str, str], worker: str, assignment: str, required: bool, site: str
) -> Entry:
    """The ids under these two keys."""
    ids = query.get(worker, ""), query.get(assignment, "")
    if all(re.fullmatch(r"[A-Za-z0-9]{1,64}", value) for value in ids):
        return Entry(*ids)
    if required:
        raise InputError(f"Please open this study from {site}, so that you can be paid.")
    return Entry()
