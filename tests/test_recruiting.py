"""Launching and paying, with the real clients against loopback fakes."""

import copy
import random
import sys
import types
from contextlib import suppress
from decimal import Decimal
from itertools import count

import openpyxl
import pytest
import services
from conftest import Visitor, clonk, connected, edit, sql

from clonk.cli.demo import simulate_study
from clonk.experiment.erase import erase
from clonk.experiment.recruiting import campaign
from clonk.experiment.recruiting.codes import read_codes
from clonk.experiment.recruiting.mturk import MTurk
from clonk.experiment.recruiting.payroll import pay
from clonk.experiment.recruiting.prolific import Prolific
from clonk.server import serving
from clonk.stimuli.errors import InputError

FAKES = {"mturk": services.MTurk, "prolific": services.Prolific}
# The flat bonus, and 20 answers at half a cent if all are right.
BONUS = Decimal("0.35")


class Crash(BaseException):
    pass


def yes(statement):
    return True


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch, tmp_path):
    environment = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "PROLIFIC_TOKEN": "dummy",
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    for module in ("botocore.endpoint", "clonk.experiment.recruiting.prolific"):
        monkeypatch.setattr(f"{module}.time", types.SimpleNamespace(sleep=lambda seconds: None))


@pytest.fixture(params=FAKES)
def service(request, study):
    with services.served(FAKES[request.param]()) as fake:
        settings = (
            f'service = "{request.param}"\nendpoint = "{fake.address}"\nreward = 2.50\n'
            'url = "https://study.example/a&b"\nbonus = 0.25\nbonus_per_correct = 0.005'
        )
        edit(study, 'service = "link"', settings)
        edit(study, "participants = 50", "participants = 20")
        yield fake


only = {name: pytest.mark.parametrize("service", [name], indirect=True) for name in FAKES}


def finish(study, service, workers, hand_in=True):
    with connected(study) as client:
        for worker in workers:
            Visitor(client, service.query(worker, f"X{worker}")).finish()
            if hand_in:
                service.hand_in(worker, f"X{worker}")


@pytest.fixture
def worked(study, service):
    campaign.launch(study, yes, live=True)
    finish(study, service, ["A1", "A2", "A3"])
    return service


def crashing(monkeypatch, after, before_reply):
    """Make the process die at its `after`th call to a service: before it, or with it unanswered."""
    calls = count()
    for recruiter in (MTurk, Prolific):

        def call(self, *arguments, real=recruiter._call, **named):
            due = next(calls) == after
            if due and not before_reply:
                raise Crash
            reply = real(self, *arguments, **named)
            if due:
                raise Crash
            return reply

        monkeypatch.setattr(recruiter, "_call", call)


def test_nothing_is_published_until_the_total_with_fees_is_confirmed(study, service):
    shown = []
    with pytest.raises(InputError, match="not confirmed"):
        campaign.launch(study, shown.append, live=True)
    fees = {
        services.MTurk: "60.00 USD (50.00 to participants, 10.00",
        services.Prolific: "70.00 USD (50.00",
    }
    assert f"Total: {fees[type(service)]}" in shown[0]
    assert str(study / "study.db") in shown[0]
    assert not [name for name in service.calls if name.startswith(("Create", "POST studies"))]
    unattended = clonk("recruit", "launch", study, "--live")
    assert (unattended.returncode, service.places()) == (1, 0)
    assert "Total:" in unattended.stdout


@only["prolific"]
def test_the_default_is_a_draft_which_a_live_launch_then_publishes(study, service):
    campaign.launch(study, yes)
    assert [draft["status"] for draft in service.ours()] == ["UNPUBLISHED"]
    edit(study, "reward = 2.50", "reward = 3")
    campaign.launch(study, yes, live=True)
    [published] = service.ours()
    assert (published["status"], published["reward"]) == ("ACTIVE", 300)
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}&" in published["external_study_url"]
    with connected(study) as client:
        left = Visitor(client, service.query("A1", "X1")).finish()["exit"]
    assert left["link"].endswith(f"complete?cc={published['completion_codes'][0]['code']}")


@only["prolific"]
def test_less_than_prolifics_hourly_minimum_is_refused(study, service):
    edit(study, "reward = 2.50", "reward = 2.50\nminutes = 30")
    with pytest.raises(InputError, match=r"5\.00 an hour"):
        campaign.launch(study, yes)


@only["mturk"]
def test_the_default_is_the_sandbox_whose_workers_are_previews(study, service):
    campaign.launch(study, yes)
    key = service.url().partition("?preview=")[2]
    with connected(study) as client:
        Visitor(client, service.query("A1", "X1") | {"preview": key}).finish()
    service.hand_in("A1", "X1")
    assert sql(study, "SELECT kind FROM participants") == [("preview",)]
    assert [payment.kind for payment in pay(study, yes).paid] == ["reward", "bonus"]
    edit(study, service.address, "https://mturk-requester.us-east-1.amazonaws.com")
    with campaign.recruiting(study) as recruiter:  # asks for the address, and sends nothing
        assert "requester-sandbox" in recruiter.where()


@only["mturk"]
def test_hits_are_small_qualified_and_closed_to_past_workers(study, service):
    edit(study, "reward = 2.50", 'reward = 2.50\ncountries = ["GB"]\nmin_approved = 100')
    campaign.launch(study, yes, live=True)
    assert [hit["MaxAssignments"] for hit in service.hits.values()] == [9, 9, 2]
    assert service.url() == "https://study.example/a&b/"
    needs = next(iter(service.hits.values()))["QualificationRequirements"]
    assert [need["QualificationTypeId"][-2:] for need in needs] == ["Q0", "L0", "40", "71"]
    finish(study, service, ["A1"])
    campaign.extend(study, yes, 22)
    assert service.holders == {"A1"}


@only["mturk"]
def test_a_duplicate_token_is_success_while_the_listing_lags(study, service):
    service.hidden = True
    for _ in range(2):
        campaign.launch(study, yes, live=True)
    assert service.places() == 20


@pytest.mark.parametrize("before_reply", [False, True])
def test_launch_publishes_each_place_once_whenever_it_crashes(
    study, service, monkeypatch, before_reply
):
    fresh = {k: copy.deepcopy(v) for k, v in vars(service).items() if isinstance(v, dict)}
    for after in count():
        vars(service).update(copy.deepcopy(fresh))
        with monkeypatch.context() as patch, suppress(Crash):
            crashing(patch, after, before_reply)
            campaign.launch(study, yes, live=True)
            break
        campaign.launch(study, yes, live=True)
        assert service.places() == 20
    assert after > 5


@pytest.mark.parametrize("before_reply", [False, True])
def test_pay_pays_each_person_once_whenever_it_crashes(study, service, monkeypatch, before_reply):
    campaign.launch(study, yes, live=True)
    finish(study, service, ["A1"])
    fresh = {k: copy.deepcopy(v) for k, v in vars(service).items() if isinstance(v, dict | list)}
    for after in count():
        vars(service).update(copy.deepcopy(fresh))
        sql(study, "DELETE FROM payments")
        with monkeypatch.context() as patch, suppress(Crash):
            crashing(patch, after, before_reply)
            pay(study, yes)
            break
        try:
            pay(study, yes)
        except InputError:  # it asks, and the experimenter looks
            assert service.bonuses == []
            pay(study, yes, was_not_paid=["p0001"])
        assert (service.approved, service.bonuses) == (["A1"], [("A1", BONUS)])
    assert after > 5


@pytest.mark.parametrize("seed", range(3))
def test_a_whole_campaign_survives_throttling_failures_and_lost_replies(study, service, seed):
    rng = random.Random(seed)
    service.fault = lambda name: rng.choice(["throttle", "fail", "lose", None, None, None, None])

    def insist(command, *arguments, **named):
        settled = {}
        for _ in range(40):
            try:
                return command(study, *arguments, **named, **settled)
            except InputError as error:
                doubt = str(error).rpartition("--was-not-paid ")
                settled = {"was_not_paid": [doubt[2]]} if doubt[1] else {}
        raise AssertionError("it never got through")

    insist(campaign.launch, yes, live=True)
    workers = [f"A{n}" for n in range(5)]
    finish(study, service, workers)
    for _ in range(2):
        insist(campaign.extend, yes, 25)
        insist(pay, yes)
    insist(campaign.stop)
    assert (service.places(), service.open_places()) == (25, 0)
    assert sorted(service.approved) == workers
    assert sorted(service.bonuses) == [(worker, BONUS) for worker in workers]


@only["prolific"]
def test_a_bonus_that_the_service_cannot_confirm_stops_and_asks(study, worked):
    worked.shows_bonuses = False
    worked.fault = lambda name: "lose" if name.endswith("/pay") and not worked.bonuses else None
    for _ in range(2):
        with pytest.raises(InputError, match=r"cannot say .* --was-paid p0001"):
            pay(study, yes)
        assert worked.bonuses == [("A1", BONUS)]
    pay(study, yes, was_paid=["p0001"])
    assert [worker for worker, _ in worked.bonuses] == ["A1", "A2", "A3"]


@only["prolific"]
def test_a_bonus_of_another_amount_is_asked_about(study, worked):
    worked.bonuses.append(("A2", Decimal("0.10")))
    with pytest.raises(InputError, match="--was-not-paid p0002"):
        pay(study, yes)
    pay(study, yes, was_not_paid=["p0002"])
    assert worked.bonuses[1:] == [(worker, BONUS) for worker in ("A1", "A2", "A3")]


def test_a_live_launch_needs_a_current_server_and_freezes_the_design(study, service):
    with connected(study) as stale:
        edit(study, "seed = 2017", "seed = 5")
        simulate_study(study, 1)  # with a server of its own, which is not the one that people reach
        with pytest.raises(InputError, match="restart the server"):
            campaign.launch(study, yes, live=True)
        with connected(study):
            campaign.launch(study, yes, live=True)
        assert "being updated" in Visitor(stale, service.query("A1", "X1")).first["error"]
    edit(study, "seed = 5", "seed = 6")
    with pytest.raises(InputError, match="has begun with seed = 5"):
        campaign.extend(study, yes, 30)


@only["prolific"]
@pytest.mark.parametrize(
    ("served", "launched"),
    [
        ('"link"', '"prolific"'),
        ("a whim", "voluntary"),
        ("participants = 2 ", "participants = 20 "),
    ],
)
def test_nobody_is_recruited_for_a_server_with_an_older_recruiter_consent_or_quota(
    study, service, served, launched
):
    edit(study, launched, served)
    with serving(study):
        edit(study, served, launched)
        with pytest.raises(InputError, match="restart the server"):
            campaign.launch(study, yes, live=True)
    assert service.ours() == []
    with serving(study):
        edit(study, "reward = 2.50", "reward = 3")  # which no server acts on
        campaign.launch(study, yes, live=True)
    assert service.places() == 20


@only["prolific"]
def test_a_mistyped_exclusion_or_a_file_of_codes_stops_a_payment(study, worked):
    with pytest.raises(InputError, match="leave out --codes"):
        pay(study, yes, "C0123456789")
    edit(study, "[exclude]", '[exclude]\nobservers = ["p002"]')
    for command in (pay, campaign.extend):
        with pytest.raises(InputError, match="p002, who has not taken part"):
            command(study, yes)
    assert worked.approved == worked.bonuses == []


@only["mturk"]
def test_mturk_names_its_extra(study, service, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    with pytest.raises(InputError, match="MTurk needs the 'mturk' extra"):
        campaign.status(study)


def test_a_links_quota_follows_the_study_file_after_its_launch(study):
    campaign.launch(study, yes)
    edit(study, "participants = 50", "participants = 2")
    assert campaign.status(study)["quota"] == 2


def test_only_those_whom_both_sides_know_are_paid_and_only_when_confirmed(study, worked):
    finish(study, worked, ["A4"], hand_in=False)  # has not reached the recruiter yet
    worked.hand_in("A5", "XA5")  # never did the study
    edit(study, "[exclude]", '[exclude]\nobservers = ["p0002"]')
    shown = []
    with pytest.raises(InputError, match="not confirmed"):
        pay(study, shown.append)
    assert "(8.20 to participants" in shown[0]
    assert worked.approved == worked.bonuses == []

    first = pay(study, yes)
    assert ([entry.worker for entry in first.unmatched], first.unconfirmed.keys()) == (
        ["A5"],
        {"p0004"},
    )
    assert worked.approved == ["A1", "A2", "A3"]  # exclusion costs the bonus, and not the reward
    worked.hand_in("A4", "XA4")
    assert {payment.observer for payment in pay(study, yes).paid} == {"p0004"}
    assert worked.bonuses == [(worker, BONUS) for worker in ("A1", "A3", "A4")]


def test_a_second_payer_or_a_restored_ledger_pays_nobody_twice(study, worked):
    def meanwhile(statement):
        pay(study, yes)
        return True

    assert pay(study, meanwhile).paid == []
    sql(study, "DELETE FROM payments")
    assert pay(study, yes).paid == []
    assert len(worked.approved) == len(worked.bonuses) == 3


def test_extend_replaces_the_excluded_and_status_and_stop_follow_the_launch(study, worked):
    edit(study, "[exclude]", '[exclude]\nobservers = ["p0001", "p0003"]')
    with serving(study):  # a restart, so that their places are free
        pass
    for _ in range(2):
        campaign.extend(study, yes)
        assert worked.places() == 22
    status = campaign.status(study)
    names = ("places open", "awaiting approval", "usable", "excluded")
    assert [status[name] for name in names] == [19, 3, 1, 2]
    assert " live" in clonk("recruit", "stop", study).stdout
    campaign.launch(study, yes, live=True)
    assert worked.open_places() == 0
    edit(study, 'service = "', 'service = "link" # ')
    with pytest.raises(InputError, match="was launched on"):
        pay(study, yes)


def test_entry_needs_the_recruiters_ids_and_admits_a_worker_once(study, service):
    with connected(study) as client:
        for query in (
            {},
            service.query("=1+1", "X1"),
            service.query("A1", "ASSIGNMENT_ID_NOT_AVAILABLE"),
        ):
            assert client.post("api/arrival", json={"query": query}).status_code == 403
        first = Visitor(client, service.query("A1", "X1"))
        first.answer_rightly(first.items[0])
        elsewhere = Visitor(client, service.query("A1", "X1"))
        assert (elsewhere.items, elsewhere.first["trials"][0]["answered"]) == (first.items, True)
        assert "before" in Visitor(client, service.query("A1", "X2")).first["error"]
        # The assignment is returned, and the next worker gets its id and its place.
        second = Visitor(client, service.query("A2", "X1"))
        assert not any(trial["answered"] for trial in second.first["trials"])
        forged = {
            "json": {"query": service.query("A3", "X3")},
            "headers": {"Authorization": "Bearer " + "0" * 32},
        }
        assert client.put("api/participant", **forged).status_code == 403
    assert sql(study, "SELECT worker, status, place FROM participants ORDER BY id") == [
        ("A1", "dropped", 0),
        ("A2", "active", 0),
    ]


@only["mturk"]
def test_submissions_go_only_to_mturks_own_hosts(study, service):
    with connected(study) as client:
        query = service.query("A1", "X1")
        lookalike = query | {"turkSubmitTo": "https://www.mturk.com.example"}
        assert client.post("api/arrival", json={"query": lookalike}).status_code == 403
        form = Visitor(client, query).finish()["exit"]["form"]
    assert form["action"] == "https://www.mturk.com/mturk/externalSubmit"
    assert form["fields"].keys() == {"assignmentId", "code"}


def test_nobody_owed_money_is_erased_by_accident(study, worked):
    with pytest.raises(InputError, match="has not been paid"):
        erase(study, "A1")
    worked.fault = lambda name: (
        "fail" if name in ("SendBonus", "POST submissions/bonus-payments") else None
    )
    with pytest.raises(InputError, match=r"503|ServiceFault"):
        pay(study, yes)
    with pytest.raises(InputError, match="in full"):
        erase(study, "A1")
    worked.fault = lambda name: None
    pay(study, yes)
    assert erase(study, "a1") == "p0001"
    assert pay(study, yes).paid == []


def test_a_plain_link_pays_each_valid_code_once_and_can_be_closed(study, tmp_path):
    edit(study, "# reward = 5.00", "reward = 5.00")
    with connected(study) as client:
        codes = [Visitor(client).finish()["exit"]["code"] for _ in range(2)]
        halfway = Visitor(client)
        campaign.stop(study)
        assert "closed" in Visitor(client).first["error"]
        [(unfinished,)] = sql(study, "SELECT assignment FROM participants WHERE status = 'active'")
        sheet = tmp_path / "codes.csv"
        sheet.write_text(
            f"name;code\r\nA; {codes[0].lower()}\r\nB;{codes[0]}\r\nC;{unfinished}\r\n"
        )
        paid = clonk("recruit", "pay", study, "--codes", sheet, "--yes").stdout
        assert f"p0001 ({codes[0]}): reward 5.00, new" in paid
        assert f"recorded in {study / 'study.db'}: 1" in paid
        assert f"nobody finished under it: {unfinished}" in paid
        again = pay(study, yes, f"{codes[0]} {codes[1][:-1]}9Z")
        assert (again.paid, [payment.amount for payment in again.earlier]) == ([], [5])
        assert len(again.unmatched) == 1  # the mistyped one
        erase(study, codes[0])
        assert pay(study, yes, codes[0]).unmatched == []
        assert halfway.finish()["stage"] == "finished"
        campaign.extend(study, yes, 60)
        assert Visitor(client).items


def test_codes_are_checked_in_a_study_that_pays_nothing(study, client):
    code = Visitor(client).finish()["exit"]["code"]
    checked = pay(study, yes, f"{code}, C0123456789")
    assert {who: entry.assignment for who, entry in checked.owed_nothing.items()} == {"p0001": code}
    assert [entry.assignment for entry in checked.unmatched] == ["C0123456789"]


CODES = ["C01AB23CD45", "CABCDEFABCD", "C1234567890"]


@pytest.mark.parametrize("before", ["code_", "代码"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
def test_codes_are_found_in_text_as_it_is_saved_and_typed(tmp_path, encoding, before):
    typed = 'cOlab23cd45\r\nZoë;“CABCDEFABCD”\tcompleted\rcode_C1234567890,"C01AB23CD45."'
    typed = typed.replace("code_", before)
    (tmp_path / "codes.txt").write_bytes(typed.encode(encoding, "replace"))
    assert read_codes(str(tmp_path / "codes.txt")).split() == CODES


def test_codes_are_found_on_every_sheet_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([CODES[0]])
    book.active.append(["Ann", 5, f" {CODES[1]}"])
    book.create_sheet("late").append([None, CODES[2]])
    book.save(tmp_path / "codes.XLSX")
    assert read_codes(tmp_path / "codes.XLSX").split() == CODES


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("codes.csv", 0, "holds no completion code"),
        ("codes.docx", 9, "save it as text, CSV or xlsx"),
        ("codes.xlsx", 9, "not an Excel workbook"),
        ("codes.txt", 20_000_001, "more than 20 MB"),
    ],
)
def test_a_file_that_gives_no_codes_is_named(tmp_path, name, size, cause):
    (tmp_path / name).write_bytes(bytes(size))
    with pytest.raises(InputError, match=cause):
        read_codes(tmp_path / name)
