"""Prolific, through its REST API."""

import os
import time
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import count
from typing import Any, Literal

import httpx

from ...stimuli.errors import InputError
from .service import Cost, Entry, Offer, Recruiter, Refused, ServiceError, Submission, entry_from

_API = "https://api.prolific.com/api/v1"
_PLACEHOLDERS = (
    "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)
_LEAST_HOURLY = {"GBP": 6, "USD": 8}
_HANDED_IN: dict[str, Literal["submitted", "approved"]] = {
    "AWAITING REVIEW": "submitted",
    "APPROVED": "approved",
}
_ATTEMPTS = 6


class Prolific(Recruiter):
    repeats_bonus_safely = False  # its payment call pays again if it is repeated
    usual_fee = 1 / 3

    def entry(self, query: dict[str, str], required: bool) -> Entry:
        if not required:
            return Entry()
        return entry_from(query, "PROLIFIC_PID", "SESSION_ID", required, "Prolific")

    def exit(self, entry: Entry, query: dict[str, str], finished: bool) -> dict[str, Any]:
        code = self._code(finished)
        text = (
            "Go back to Prolific to be paid."
            if finished
            else "Please go back to Prolific and return the study."
        )
        return {
            "text": text,
            "code": code,
            "link": f"https://app.prolific.com/submissions/complete?cc={code}",
            "button": "Back to Prolific",
        }

    def where(self) -> str:
        mode = "live" if self.live or self._published() else "draft"
        return f"Prolific {mode}, {self.settings.endpoint or _API}"

    def offer(self) -> Offer:
        study = self._published()
        if study is None:
            return Offer(0, 0)
        places = study["total_available_places"]
        statuses = [_status(found) for found in self._listed(study)]
        if study["status"] != "ACTIVE":
            return Offer(places, statuses.count("ACTIVE") + statuses.count("RESERVED"))
        return Offer(places, max(places - sum(map(statuses.count, _HANDED_IN)), 0))

    def cost(self, places: int) -> Cost:
        study, settings = self._published(), self.settings
        reward = settings.reward if study is None else Decimal(str(study["reward"])) / 100
        hourly, least = reward * 60 / self.study.minutes(), _LEAST_HOURLY[settings.currency]
        if study is None and hourly < least:
            raise InputError(
                f"a reward of {reward} for {self.study.minutes()} minutes is {hourly:.2f} an hour, "
                f"and Prolific's least is {least} {settings.currency}; raise recruit.reward"
            )
        if study is None and (settings.countries or settings.min_approved):
            raise InputError(
                "recruit.countries and min_approved are for MTurk; "
                "add Prolific's filters to the draft on its site"
            )
        self.public_url()
        return Cost(places * reward, self.fees([reward] * places))

    def publish(self, total: int) -> str:
        study = self._find()
        if study is None:
            # Filters are left to Prolific's site, and later updates of the draft keep them.
            study = self._call("POST", "studies/", self._fields(total))
        elif study["status"] == "UNPUBLISHED":
            self._call("PATCH", f"studies/{study['id']}/", self._fields(total))
        elif not self.live:
            raise Refused(
                "the study is published, so it has no draft; use `clonk recruit launch --live`"
            )
        elif total > study["total_available_places"]:
            taken = sum(_status(s) in ("ACTIVE", *_HANDED_IN) for s in self._listed(study))
            if study["status"] != "ACTIVE" and taken < study["total_available_places"]:
                raise Refused(
                    "the study was stopped with places left, which would open too; "
                    "reopen it on Prolific's site"
                )
            self._call("PATCH", f"studies/{study['id']}/", {"total_available_places": total})
        if self.live and study["status"] == "UNPUBLISHED":
            self._call("POST", f"studies/{study['id']}/transition/", {"action": "PUBLISH"})
        return f"The {'study' if self.live else 'draft'} is {study['id']} on Prolific"

    def stop(self) -> str:
        study = self._published()
        if study is not None and study["status"] in ("ACTIVE", "PAUSED", "SCHEDULED"):
            self._call("POST", f"studies/{study['id']}/transition/", {"action": "STOP"})
            return "The study is stopped."
        return "No study was open."

    def submissions(self) -> list[Submission]:
        if (study := self._published()) is None:
            return []
        reward = Decimal(str(study["reward"])) / 100
        return [
            Submission(Entry(found["participant_id"], found["id"]), status, reward)
            for found in self._listed(study)
            if (status := _HANDED_IN.get(_status(found)))
        ]

    def approve(self, submission: Submission) -> None:
        path = f"submissions/{submission.entry.assignment}/"
        try:
            self._call("POST", f"{path}transition/", {"action": "APPROVE"})
        except ServiceError:
            if _status(self._call("GET", path)) != "APPROVED":
                raise

    def fees(self, amounts: list[Decimal]) -> Decimal:
        if not amounts:
            return Decimal(0)
        asked = {"reward": int(100 * sum(amounts)), "total_available_places": 1}
        quoted = self._call("POST", "study-cost-calculator/", asked, harmless=True)["total_cost"]
        return (Decimal(str(quoted)) / 100 - sum(amounts)).quantize(Decimal("0.01"))

    def has_bonus(self, submission: Submission, amount: Decimal) -> bool | None:
        paid = self._call("GET", f"submissions/{submission.entry.assignment}/").get(
            "bonus_payments"
        )
        if not paid:
            return False
        return True if int(100 * amount) in map(round, paid) else None

    def send_bonus(self, submission: Submission, amount: Decimal) -> None:
        # A reward is in cents, but a bonus is a decimal amount.
        row = {"study_id": self._study_id, "csv_bonuses": f"{submission.entry.worker},{amount:.2f}"}
        try:
            bulk = self._call("POST", "submissions/bonus-payments/", row, harmless=True)
        except ServiceError as error:  # setting a bonus up pays nothing, however it ends
            raise Refused(str(error)) from None
        self._call("POST", f"bulk-bonus-payments/{bulk['id']}/pay/", {})

    def _code(self, finished: bool) -> str:
        return self.sign("code", finished)[:8].upper()

    def _fields(self, total: int) -> dict[str, Any]:
        returned = {
            "action": "REQUEST_RETURN",
            "return_reason": "The headphone check was not passed.",
        }
        return {
            "name": self.study.settings.title,
            "internal_name": self.label,
            "description": self.settings.description,
            "external_study_url": f"{self.public_url()}?{_PLACEHOLDERS}",
            "prolific_id_option": "url_parameters",
            "completion_codes": [
                {
                    "code": self._code(True),
                    "code_type": "COMPLETED",
                    "actions": [{"action": "MANUALLY_REVIEW"}],
                },
                {
                    "code": self._code(False),
                    "code_type": "INCOMPATIBLE_DEVICE",
                    "actions": [returned],
                },
            ],
            "total_available_places": total,
            "estimated_completion_time": self.study.minutes(),
            "reward": int(100 * self.settings.reward),
            "peripheral_requirements": ["audio"],
        }

    def _find(self) -> dict[str, Any] | None:
        mine = [
            study for study in self._pages("studies/") if study.get("internal_name") == self.label
        ]
        # If a lost reply has left two, the one that was published is the study.
        chosen = min(
            mine, key=lambda study: (study["status"] == "UNPUBLISHED", study["id"]), default=None
        )
        return chosen and self._call("GET", f"studies/{chosen['id']}/")

    def _published(self) -> dict[str, Any] | None:
        study = self._find()
        return study if study and study["status"] != "UNPUBLISHED" else None

    @cached_property
    def _study_id(self) -> str:
        return (self._published() or {})["id"]

    def _listed(self, study: dict[str, Any]) -> list[dict]:
        return list(self._pages(f"studies/{study['id']}/submissions/"))

    def _pages(self, path: str) -> Iterator[dict]:
        # By number, and not by following the reply's link: the token goes to one host only.
        seen: set[str] = set()
        for number in count(1):
            page = self._call("GET", f"{path}?page={number}&page_size=100")
            new = [result for result in page["results"] if result["id"] not in seen]
            seen.update(result["id"] for result in new)
            yield from new
            linked = (page.get("_links", {}).get("next") or {}).get("href")
            if not new or not (linked or len(seen) < page.get("meta", {}).get("count", 0)):
                return

    @cached_property
    def _client(self) -> httpx.Client:
        token = os.environ.get("PROLIFIC_TOKEN", "").strip()
        if not token:
            raise Refused("set PROLIFIC_TOKEN to an API token from your Prolific account")
        headers = {"Authorization": f"Token {token}"}
        return httpx.Client(base_url=self.settings.endpoint or _API, headers=headers, timeout=30)

    def _call(self, method: str, path: str, body: Any = None, harmless: bool = False) -> Any:
        """A POST that may have taken effect is never repeated, unless it is `harmless`."""
        pause = 0.0
        for attempt in range(_ATTEMPTS):
            time.sleep(pause)
            pause = 0.1 * 3**attempt
            try:
                reply = self._client.request(method, path, json=body)
            except httpx.HTTPError as error:
                failure = ServiceError(f"Prolific did not answer {method} {path}: {error}")
            else:
                if reply.is_success:
                    return reply.json() if reply.content else {}
                kind = Refused if reply.status_code < 500 else ServiceError
                said = " ".join(reply.text.split())[:200]
                failure = kind(
                    f"Prolific answered {method} {path} with {reply.status_code}: {said}"
                )
                if reply.status_code == 429:
                    asked = reply.headers.get("Retry-After", "")
                    pause = min(int(asked), 60) if asked.isdigit() else pause
                    continue
            if isinstance(failure, Refused) or not (harmless or method != "POST"):
                break
        raise failure


def _status(submission: dict[str, Any]) -> str:
    return submission["status"].replace("_", " ")
