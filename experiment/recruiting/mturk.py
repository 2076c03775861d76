"""Amazon Mechanical Turk, through boto3."""

import re
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import Any
from xml.sax.saxutils import escape

from ...stimuli.errors import InputError, require_extra
from .service import Cost, Entry, Offer, Recruiter, Refused, ServiceError, Submission, entry_from

_LIVE = "https://mturk-requester.us-east-1.amazonaws.com"
_SANDBOX = "https://mturk-requester-sandbox.us-east-1.amazonaws.com"
_SUBMIT_HOSTS = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_SCHEMA = (
    "http://mechanicalturk.amazonaws.com"
    "/AWSMechanicalTurkDataSchemas/2006-07-14/ExternalQuestion.xsd"
)

_BATCH = 9  # from ten assignments on, the fee doubles
_FEE, _CENT = Decimal("0.2"), Decimal("0.01")
_DAY = 86_400  # s


class MTurk(Recruiter):
    usual_fee = float(_FEE)

    def entry(self, query: dict[str, str], required: bool) -> Entry:
        if query.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE":
            minutes = self.study.minutes()
            raise InputError(
                f"{self.settings.description} It takes about {minutes} minutes. "
                "Accept the HIT to begin."
            )
        entry = entry_from(query, "workerId", "assignmentId", required, "Mechanical Turk")
        if entry.worker:
            self._submit_host(query)  # found out now, and not after the work
        return entry

    def exit(self, entry: Entry, query: dict[str, str], finished: bool) -> dict[str, Any]:
        if not finished:
            return {"text": "Please return the HIT. That does not count against you."}
        action = f"{self._submit_host(query)}/mturk/externalSubmit"
        code = self.sign("code", entry.worker)[:10].upper()
        fields = {"assignmentId": entry.assignment, "code": code}
        text = "Submit the HIT to be paid. If that fails, come back to this page and try again."
        form = {"action": action, "fields": fields}
        return {"text": text, "code": code, "form": form, "button": "Submit the HIT"}

    def where(self) -> str:
        return f"MTurk {'live' if self.live else 'sandbox'}, {self._endpoint}"

    def offer(self) -> Offer:
        hits, still_open = self._hits(), 0
        for hit in hits.values():
            available = (
                hit["NumberOfAssignmentsAvailable"] if hit["Expiration"] > datetime.now(UTC) else 0
            )
            still_open += available + hit["NumberOfAssignmentsPending"]
        return Offer(_end(hits), still_open)

    def cost(self, places: int) -> Cost:
        if not self.settings.reward:
            raise InputError("set recruit.reward to what each person earns, as in 5.00")
        if self.settings.currency != "USD":
            raise InputError('MTurk pays in dollars; set recruit.currency to "USD"')
        self.public_url()
        return Cost(places * self.settings.reward, self.fees([self.settings.reward] * places))

    def publish(self, total: int) -> str:
        self._mark_past_workers()
        start, fields = _end(self._hits()), self._hit_fields()
        while start < total:
            # A batch is named after its first place, so a repeat is recognised, for a day by
            # MTurk's token and for good by the annotation.
            name, size = f"{self._prefix}{start}", min(_BATCH, total - start)
            try:
                self._call(
                    "create_hit",
                    MaxAssignments=size,
                    UniqueRequestToken=name,
                    RequesterAnnotation=name,
                    **fields,
                )
            except Refused as error:
                existing = re.search(r"HitAlreadyExists.*?\b([A-Z0-9]{20,})\b", str(error))
                if existing is None:
                    raise
                size = self._call("get_hit", HITId=existing[1])["HIT"]["MaxAssignments"]
            start += size
        return f"The HITs are on {self.where()}"

    def stop(self) -> str:
        hits = self._hits().values()
        for hit in hits:
            self._call(
                "update_expiration_for_hit",
                HITId=hit["HITId"],
                ExpireAt=datetime(2015, 1, 1, tzinfo=UTC),
            )
        return f"Expired {len(hits)} HITs. Brand-new ones can be missed, so check `recruit status`."

    def submissions(self) -> list[Submission]:
        return [
            Submission(
                Entry(found["WorkerId"], found["AssignmentId"]),
                "submitted" if found["AssignmentStatus"] == "Submitted" else "approved",
                Decimal(hit["Reward"]),
            )
            for hit in self._hits().values()
            for found in self._list("list_assignments_for_hit", "Assignments", HITId=hit["HITId"])
            if found["AssignmentStatus"] != "Rejected"
        ]

    def approve(self, submission: Submission) -> None:
        assignment = {"AssignmentId": submission.entry.assignment}
        try:
            self._call("approve_assignment", **assignment)
        except Refused:  # a retry after a lost reply is refused too
            if (
                self._call("get_assignment", **assignment)["Assignment"]["AssignmentStatus"]
                != "Approved"
            ):
                raise

    def fees(self, amounts: list[Decimal]) -> Decimal:
        each = (max((amount * _FEE).quantize(_CENT, ROUND_HALF_UP), _CENT) for amount in amounts)
        return sum(each, Decimal(0))

    def has_bonus(self, submission: Submission, amount: Decimal) -> bool:
        paid = self._list(
            "list_bonus_payments", "BonusPayments", AssignmentId=submission.entry.assignment
        )
        return any(self.label in bonus["Reason"] for bonus in paid)

    def send_bonus(self, submission: Submission, amount: Decimal) -> None:
        entry = submission.entry
        try:
            self._call(
                "send_bonus",
                WorkerId=entry.worker,
                AssignmentId=entry.assignment,
                BonusAmount=f"{amount:.2f}",
                Reason=f"Thank you for your part in “{self.study.settings.title}” ({self.label}).",
                UniqueRequestToken=self.sign("bonus", entry.worker, entry.assignment),
            )
        except Refused:  # as a repeated token is
            if not self.has_bonus(submission, amount):
                raise

    def paid_kind(self) -> str:
        """Sandbox workers are previews, and nobody else is ever paid as one."""
        return "human" if self.live else "preview"

    def _submit_host(self, query: dict[str, str]) -> str:
        host = query.get("turkSubmitTo", "").rstrip("/")
        if not host or host not in (*_SUBMIT_HOSTS, self.settings.submit_to.rstrip("/")):
            raise InputError(
                "Please open this study from Mechanical Turk, so that you can be paid."
            )
        return host

    @property
    def _prefix(self) -> str:
        return f"{self.label}-{'live' if self.live else 'sandbox'}-"

    def _hits(self) -> dict[int, dict]:
        """This study's HITs, by the number of their first place."""
        return {
            int(hit["RequesterAnnotation"].removeprefix(self._prefix)): hit
            for hit in self._list("list_hits", "HITs")
            if hit.get("RequesterAnnotation", "").startswith(self._prefix)
        }

    def _hit_fields(self) -> dict[str, Any]:
        settings = self.settings
        # Whoever takes a sandbox HIT is a preview, whose data stays apart.
        url = self.public_url() + ("" if self.live else f"?preview={self.sign('preview')}")
        needs: list[dict[str, Any]] = [
            {"QualificationTypeId": self._took_part, "Comparator": "DoesNotExist"}
        ]
        at_least = {
            "000000000000000000L0": settings.min_approval_percent,
            "00000000000000000040": settings.min_approved,
        }
        needs += [
            {
                "QualificationTypeId": kind,
                "Comparator": "GreaterThanOrEqualTo",
                "IntegerValues": [least],
            }
            for kind, least in at_least.items()
            if least and self.live  # a sandbox account has no record to show
        ]
        if settings.countries:
            locales = [{"Country": country} for country in settings.countries]
            needs.append(
                {
                    "QualificationTypeId": "00000000000000000071",
                    "Comparator": "In",
                    "LocaleValues": locales,
                }
            )
        return {
            "Title": self.study.settings.title,
            "Description": settings.description,
            "Keywords": "audio, listening, research",
            "Reward": f"{settings.reward:.2f}",
            "LifetimeInSeconds": 7 * _DAY,
            "AssignmentDurationInSeconds": 60 * max(3 * self.study.minutes(), 30),
            "AutoApprovalDelayInSeconds": 30 * _DAY,
            "QualificationRequirements": [need | {"ActionsGuarded": "Accept"} for need in needs],
            "Question": f'<ExternalQuestion xmlns="{_SCHEMA}"><ExternalURL>{escape(url)}'
            "</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>",
        }

    @cached_property
    def _took_part(self) -> str:
        """The qualification that keeps past workers from accepting later batches."""
        name = f"{self._prefix}took-part"

        def find() -> str | None:
            search = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
            types = self._list("list_qualification_types", "QualificationTypes", **search)
            return next(
                (found["QualificationTypeId"] for found in types if found["Name"] == name), None
            )

        if found := find():
            return found
        try:
            made = self._call(
                "create_qualification_type",
                Name=name,
                Description="Took part in this study",
                QualificationTypeStatus="Active",
            )
        except Refused:  # a retry after a lost reply finds the name taken
            if found := find():
                return found
            raise
        return made["QualificationType"]["QualificationTypeId"]

    def _mark_past_workers(self) -> None:
        for worker in {submission.entry.worker for submission in self.submissions()}:
            self._call(
                "associate_qualification_with_worker",
                QualificationTypeId=self._took_part,
                WorkerId=worker,
                IntegerValue=1,
                SendNotification=False,
            )

    @property
    def _endpoint(self) -> str:
        endpoint = self.settings.endpoint.rstrip("/")
        return (
            endpoint if endpoint not in ("", _LIVE, _SANDBOX) else _LIVE if self.live else _SANDBOX
        )

    @cached_property
    def _client(self) -> Any:
        require_extra("mturk", "MTurk")
        import boto3
        from botocore.config import Config

        config = Config(
            retries={"mode": "standard", "max_attempts": 6}, connect_timeout=10, read_timeout=30
        )
        return boto3.client("mturk", "us-east-1", endpoint_url=self._endpoint, config=config)

    def _call(self, operation: str, **parameters: Any) -> dict[str, Any]:
        client = self._client
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            if client.can_paginate(operation):
                pages = client.get_paginator(operation).paginate(
                    PaginationConfig={"PageSize": 100}, **parameters
                )
                return pages.build_full_result()
            return getattr(client, operation)(**parameters)
        except ClientError as error:
            reply = error.response
            kind = Refused if reply["ResponseMetadata"]["HTTPStatusCode"] < 500 else ServiceError
            code = reply.get("TurkErrorCode") or reply["Error"].get("Code")
            raise kind(
                f"MTurk answered {operation} with {code}: {reply['Error'].get('Message')}"
            ) from None
        except BotoCoreError as error:
            raise ServiceError(
                f"MTurk's {operation} failed: {str(error).splitlines()[0]}"
            ) from None

    def _list(self, operation: str, key: str, **parameters: Any) -> list[dict]:
        return self._call(operation, **parameters).get(key, [])


def _end(hits: dict[int, dict]) -> int:
    return max((start + hit["MaxAssignments"] for start, hit in hits.items()), default=0)
