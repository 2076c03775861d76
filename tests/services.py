"""Loopback fakes of MTurk and Prolific, which page, throttle, fail and lose replies."""

import json
import re
import time
from contextlib import contextmanager
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Lock, Thread
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

PAGE = 2


class No(Exception):
    pass


class Fake:
    def __init__(self):
        self.calls = []  # the name of each request
        self.fault = lambda name: None  # or "throttle", "fail" (before acting), "lose" (after)
        self.bonuses = []  # (worker, amount), once for each time that money moved
        self.approved = []
        self.lock = Lock()

    def handle(self, request, body):
        name = self.name(request)
        with self.lock:
            self.calls.append(name)
            fault = self.fault(name)
            if fault == "throttle":
                return self.throttled
            if fault == "fail":
                return 503, {"__type": "ServiceFault", "Message": "try later"}
            try:
                reply = 200, self.act(request, name, body)
            except No as error:
                code, _, message = str(error).partition(": ")
                reply = 400, {"__type": "RequestError", "TurkErrorCode": code, "Message": message}
        return None if fault == "lose" else reply


class MTurk(Fake):
    throttled = 400, {"__type": "ThrottlingException", "Message": "Rate exceeded"}

    def __init__(self):
        super().__init__()
        self.hits, self.assignments, self.tokens = {}, {}, {}
        self.types, self.holders, self.reasons, self.submitted = {}, set(), [], []
        self.hidden = False  # a new HIT can take a while to be listed

    def places(self):
        return sum(hit["MaxAssignments"] for hit in self.hits.values())

    def open_places(self):
        return sum(
            h["NumberOfAssignmentsAvailable"]
            for h in self.hits.values()
            if h["Expiration"] > time.time()
        )

    def url(self):
        return ElementTree.fromstring(next(iter(self.hits.values()))["Question"])[0].text

    def query(self, worker, assignment):
        return {
            "workerId": worker,
            "assignmentId": assignment,
            "turkSubmitTo": "https://www.mturk.com/",
        }

    def hand_in(self, worker, assignment):
        hit = next(hit for hit in self.hits.values() if hit["NumberOfAssignmentsAvailable"])
        hit["NumberOfAssignmentsAvailable"] -= 1
        self.assignments[assignment] = {
            "AssignmentId": assignment,
            "WorkerId": worker,
            "HITId": hit["HITId"],
            "AssignmentStatus": "Submitted",
        }

    def name(self, request):
        return request.headers.get("X-Amz-Target", request.path).rpartition(".")[2]

    def act(self, request, name, body):
        if name == "/mturk/externalSubmit":
            self.submitted.append(parse_qs(body.decode()))
            return {}
        given = json.loads(body)

        def page(key, items):
            start = int(given.get("NextToken", 0))
            return {key: items[start : start + PAGE]} | (
                {"NextToken": str(start + PAGE)} if items[start:] else {}
            )

        token = given.get("UniqueRequestToken")
        match name:
            case "CreateHIT" if token in self.tokens:
                raise No(f"AWS.MechanicalTurk.HitAlreadyExists: HIT {self.tokens[token]} exists.")
            case "CreateHIT":
                key = self.tokens[token] = f"3{len(self.hits):029d}"
                self.hits[key] = given | {
                    "HITId": key,
                    "Expiration": time.time() + given["LifetimeInSeconds"],
                    "NumberOfAssignmentsAvailable": given["MaxAssignments"],
                    "NumberOfAssignmentsPending": 0,
                }
                return {"HIT": self.hits[key]}
            case "GetHIT":
                return {"HIT": self.hits[given["HITId"]]}
            case "ListHITs":
                others = [{"HITId": "3OTHER", "MaxAssignments": 99}]
                return page("HITs", others + ([] if self.hidden else list(self.hits.values())))
            case "UpdateExpirationForHIT":
                self.hits[given["HITId"]]["Expiration"] = given["ExpireAt"]
            case "ListAssignmentsForHIT":
                return page(
                    "Assignments",
                    [a for a in self.assignments.values() if a["HITId"] == given["HITId"]],
                )
            case "GetAssignment":
                return {"Assignment": self.assignments[given["AssignmentId"]]}
            case "ApproveAssignment":
                assignment = self.assignments[given["AssignmentId"]]
                if assignment["AssignmentStatus"] != "Submitted":
                    raise No("AWS.MechanicalTurk.InvalidAssignmentState: not submitted")
                assignment["AssignmentStatus"] = "Approved"
                self.approved.append(assignment["WorkerId"])
            case "SendBonus" if token in self.tokens:
                raise No("AWS.MechanicalTurk.DuplicateCall: the token was used")
            case "SendBonus":
                self.tokens[token] = True
                self.bonuses.append((given["WorkerId"], Decimal(given["BonusAmount"])))
                self.reasons.append(given)
            case "ListBonusPayments":
                return page(
                    "BonusPayments",
                    [b for b in self.reasons if b["AssignmentId"] == given["AssignmentId"]],
                )
            case "CreateQualificationType" if given["Name"] in self.types:
                raise No("AWS.MechanicalTurk.QualificationTypeAlreadyExists: the name is taken")
            case "CreateQualificationType":
                self.types[given["Name"]] = given | {"QualificationTypeId": f"3Q{len(self.types)}"}
                return {"QualificationType": self.types[given["Name"]]}
            case "ListQualificationTypes":
                return page("QualificationTypes", list(self.types.values()))
            case "AssociateQualificationWithWorker":
                self.holders.add(given["WorkerId"])
            case _:
                raise No(f"Unknown: {name}")
        return {}


class Prolific(Fake):
    throttled = 429, {"error": "slow down"}

    def __init__(self):
        super().__init__()
        self.studies = {f"other{n}": {"id": f"other{n}", "status": "ACTIVE"} for n in range(3)}
        self.submissions, self.bulks = {}, []
        self.shows_bonuses = True  # a payment can take a while to appear

    def ours(self):
        return [study for study in self.studies.values() if "reward" in study]

    def places(self):
        return sum(s["total_available_places"] for s in self.ours() if s["status"] != "UNPUBLISHED")

    def open_places(self):
        return self.places() - len(self.submissions) if self.ours()[0]["status"] == "ACTIVE" else 0

    def query(self, worker, assignment):
        return {"PROLIFIC_PID": worker, "STUDY_ID": "s", "SESSION_ID": assignment}

    def hand_in(self, worker, assignment):
        self.submissions[assignment] = {
            "id": assignment,
            "participant_id": worker,
            "status": "AWAITING REVIEW",
        }
        if len(self.submissions) == self.places():
            self.ours()[0]["status"] = "AWAITING REVIEW"

    def name(self, request):
        path = urlsplit(request.path).path.strip("/")
        return f"{request.command} {re.sub(r'/[a-zA-Z]*[0-9][^/]*', '/ID', path)}"

    def act(self, request, name, body):
        if request.headers["Authorization"] != "Token dummy":
            raise No("Unauthorised: bad token")
        given, address = json.loads(body or "{}"), urlsplit(request.path)
        key = [*address.path.strip("/").split("/"), None][1]

        def page(items):
            start = (int(parse_qs(address.query)["page"][0]) - 1) * PAGE
            more = "https://elsewhere.invalid/" if items[start + PAGE :] else None
            return {"results": items[start : start + PAGE], "_links": {"next": {"href": more}}}

        match name:
            case "GET studies":
                return page(list(self.studies.values()))
            case "POST studies":
                assert isinstance(given["reward"], int)
                key = f"s{len(self.studies)}"
                self.studies[key] = given | {"id": key, "status": "UNPUBLISHED"}
                return self.studies[key]
            case "GET studies/ID":
                return self.studies[key]
            case "PATCH studies/ID":
                study = self.studies[key]
                if study["status"] != "UNPUBLISHED":
                    if given.keys() != {"total_available_places"}:
                        raise No("Invalid: a published study cannot change")
                    study["status"] = "ACTIVE"
                study.update(given)
            case "POST studies/ID/transition":
                before, after = {
                    "PUBLISH": ("UNPUBLISHED", "ACTIVE"),
                    "STOP": ("ACTIVE", "AWAITING REVIEW"),
                }[given["action"]]
                if self.studies[key]["status"] != before:
                    raise No("Invalid: no such transition")
                self.studies[key]["status"] = after
            case "GET studies/ID/submissions":
                return page(list(self.submissions.values()))
            case "GET submissions/ID":
                worker = self.submissions[key]["participant_id"]
                paid = [float(100 * amount) for who, amount in self.bonuses if who == worker]
                return self.submissions[key] | {"bonus_payments": paid * self.shows_bonuses}
            case "POST submissions/ID/transition":
                if self.submissions[key]["status"] != "AWAITING REVIEW":
                    raise No("Invalid: not awaiting review")
                self.submissions[key]["status"] = "APPROVED"
                self.approved.append(self.submissions[key]["participant_id"])
            case "POST submissions/bonus-payments":
                worker, amount = given["csv_bonuses"].split(",")
                self.bulks.append((worker, Decimal(amount)))
                return {"id": f"b{len(self.bulks) - 1}"}
            case "POST bulk-bonus-payments/ID/pay":
                self.bonuses.append(self.bulks[int(key[1:])])  # again, if it is asked again
            case "POST study-cost-calculator":
                return {"total_cost": 1.4 * given["reward"] * given["total_available_places"]}
            case _:
                raise No(f"Unknown: {name}")
        return {}


@contextmanager
def served(fake):
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            reply = fake.handle(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            if reply is not None:  # otherwise the connection just closes
                body = json.dumps(reply[1]).encode()
                self.send_response(reply[0])
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_PATCH = answer

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        fake.address = f"http://127.0.0.1:{server.server_port}"
        try:
            yield fake
        finally:
            server.shutdown()
