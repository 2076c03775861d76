"""Places, faults, privacy, backups and migrations, on SQLite and on PostgreSQL."""

import csv
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from conftest import Visitor, clonk, connected, edit, prepared, sql

from clonk.experiment import schema
from clonk.experiment.backup import backup
from clonk.experiment.database import Database, open_database
from clonk.experiment.erase import erase
from clonk.experiment.export import export_trials
from clonk.experiment.facts import Signer
from clonk.experiment.simulate import simulate
from clonk.experiment.study import load_study
from clonk.stimuli.errors import InputError

LONG_AGO = "'2020-01-01 00:00:00.000000'"


@pytest.fixture
def study(study_on_each_database):
    return study_on_each_database


def exported(study, **options):
    export_trials(study, study.parent / "table.csv", **options)
    with (study.parent / "table.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def leave(study, number):
    sql(study, f"UPDATE participants SET consented_at = {LONG_AGO} WHERE id = {number}")
    sql(study, f"UPDATE answers SET answered_at = {LONG_AGO} WHERE participant_id = {number}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def server_process(study, port):
    command = [sys.executable, "-P", "-m", "clonk.cli", "serve", study, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = process.stdout.readline().split()[-1]
            yield process
        finally:
            process.kill()


def wait_for_answers(study, wanted):
    deadline = time.monotonic() + 60
    while sql(study, "SELECT count(*) FROM answers")[0][0] < wanted:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def simulation(study, url, people):
    with open_database(load_study(study)) as database:
        return simulate(prepared(study), Signer(database), url, people)


@pytest.mark.parametrize("blocks", ["within", "between"])
def test_every_clip_gets_as_many_answers_despite_a_rush_and_drop_outs(study, blocks):
    edit(study, "examples = 2", "examples = 2\nper_participant = 3")
    edit(study, "participants = 50", "participants = 12")
    edit(study, 'blocks = "within"', f'blocks = "{blocks}"')
    edit(study, "[exclude]", "[exclude]\nmin_median_rt_ms = 3000")
    with connected(study) as client, ThreadPoolExecutor(16) as pool:
        Visitor(client, kind="preview").finish()
        Visitor(client, kind="simulated").finish()
        arrivals = list(pool.map(lambda _: Visitor(client), range(16)))
        assert sum("full" in visitor.first.get("error", "") for visitor in arrivals) == 4
        hasty, *admitted = (visitor for visitor in arrivals if visitor.items)
        hasty.finish(rt_ms=10)
        for visitor in admitted[:3]:
            visitor.answer_rightly(visitor.items[0])
            leave(study, int(visitor.first["observer"][1:]))
        list(pool.map(Visitor.finish, admitted[3:]))
        list(pool.map(lambda _: Visitor(client).finish(), range(4)))
        assert "full" in Visitor(client).first["error"]

    rows = [row for row in exported(study) if row["kind"] == "human"]
    assert {row["excluded"] for row in rows} == {"", "dropped out", "median response time of 10 ms"}
    usable = [(row["task"], row["item"]) for row in rows if not row["excluded"]]
    assert len(set(usable)) == 20
    assert set(map(usable.count, usable)) == {9 if blocks == "within" else 3}


def test_someone_taken_for_gone_can_come_back_and_finish(study, client):
    slow = Visitor(client)
    leave(study, 1)
    Visitor(client)
    assert sql(study, "SELECT status, place FROM participants ORDER BY id") == [
        ("dropped", 0),
        ("active", 0),
    ]
    assert "code" in slow.finish()["exit"]


def test_the_last_to_leave_is_dropped_with_no_arrival_and_counts_again_on_returning(study, client):
    last = Visitor(client)
    last.answer_rightly(last.items[0])
    leave(study, 1)
    assert {row["excluded"] for row in exported(study)} == {"dropped out"}
    last.answer_rightly(last.items[1])
    assert {row["excluded"] for row in exported(study)} == {""}
    for item in last.items:  # and closes the page before it asks what comes next
        last.answer_rightly(item)
    assert sql(study, "SELECT status FROM participants") == [("finished",)]
    edit(study, "[exclude]", '[exclude]\nobservers = ["p0010"]')
    with pytest.raises(InputError, match="p0010, who has not taken part"):
        exported(study)


def test_the_code_comes_only_with_every_answer_stored_and_can_be_seen_again(study, client):
    visitor, other = Visitor(client), Visitor(client)
    for item in visitor.items[1:]:
        visitor.answer_rightly(item)
    other.answer_rightly(visitor.items[0])  # the same clip, but in their own record
    [(code,)] = sql(study, "SELECT assignment FROM participants WHERE id = 1")
    assert code not in json.dumps([visitor.first, visitor.place()])
    assert visitor.finish()["exit"]["code"] == code
    ended = sql(study, "SELECT * FROM participants WHERE id = 1")
    with ThreadPoolExecutor(4) as pool:
        assert {
            place["exit"]["code"] for place in pool.map(lambda _: visitor.place(), range(4))
        } == {code}
    assert sql(study, "SELECT * FROM participants WHERE id = 1") == ended


def test_a_killed_server_loses_and_duplicates_no_acknowledged_answer(study):
    port, acknowledged, killed = free_port(), set(), Event()

    def hammer(client):
        while not killed.is_set():
            visitor = Visitor(client, kind="simulated")
            for item in visitor.items:
                visitor.answer_rightly(item).raise_for_status()
                acknowledged.add((int(visitor.first["observer"][3:]), item))

    with ThreadPoolExecutor(9) as pool, server_process(study, port) as first:
        with connected(study, first.url) as client:
            hammers = [pool.submit(hammer, client) for _ in range(8)]
            patient = pool.submit(simulation, study, first.url, 30)
            wait_for_answers(study, 500)
            first.kill()
            first.wait()
            killed.set()
            for future in hammers:
                future.exception()
        assert not patient.done()
        assert acknowledged <= set(sql(study, "SELECT participant_id, item FROM answers"))
        with server_process(study, port):
            assert patient.result().rows == 30 * 20
    per_clip = sql(study, "SELECT min(task), count(*) FROM answers GROUP BY participant_id, item")
    assert set(per_clip) == {("shape-curved", 3), ("material", 1), ("height", 1)}
    assert sql(study, "SELECT count(*) FROM answers WHERE plays = 0") == [(30 * 20,)]  # simulate's


def test_two_server_processes_share_one_study(study):
    with (
        server_process(study, 0) as one,
        server_process(study, 0) as two,
        connected(study, one.url) as first,
        connected(study, two.url) as second,
        ThreadPoolExecutor(8) as pool,
    ):
        visitors = list(pool.map(Visitor, [first, second] * 8))
        for visitor in visitors:
            visitor.answer_rightly(visitor.items[0])
            visitor.client = second if visitor.client is first else first
        assert {place["stage"] for place in pool.map(Visitor.finish, visitors)} == {"finished"}
    assert sql(study, "SELECT place FROM participants ORDER BY place") == [(n,) for n in range(16)]
    assert sql(study, "SELECT count(*) FROM answers") == [(16 * 20,)]


def test_a_backup_under_load_is_a_whole_study_of_one_moment(study, running, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(simulation, study, running.url, 40)
        wait_for_answers(study, 100)
        backup(study, tmp_path / "copy")
        load.result()
    saved, final = exported(tmp_path / "copy"), exported(study)
    assert len(saved) >= 100
    assert all(row in final for row in saved)
    finished = "SELECT count(*) FROM answers JOIN participants ON id = participant_id "
    finished += "WHERE status = 'finished' GROUP BY id"
    assert set(sql(tmp_path / "copy", finished)) <= {(20,)}
    assert prepared(tmp_path / "copy") == prepared(study)
    with pytest.raises(InputError, match="replaces nothing"):
        backup(study, tmp_path / "copy")


def test_erasing_leaves_no_trace_and_a_late_save_brings_none_back(study, client):
    client.headers["User-Agent"] = "RareBrowser/1"
    gone = Visitor(client)
    client.headers["User-Agent"] = "Usual/1"
    Visitor(client).finish()
    gone.answer_rightly(gone.items[0])
    assert clonk("erase", study, "p0001").returncode != 0
    assert "Erased p0001" in clonk("erase", study, "p0001", "--yes").stdout
    assert gone.answer_rightly(gone.items[1]).status_code == 403
    assert {row["observer"] for row in exported(study)} == {"p0002"}
    assert Visitor(client).first["observer"] == "p0003"
    assert "RareBrowser" not in str(sql(study, "SELECT * FROM participants"))
    # Another process reads the files, since closing them here would drop SQLite's locks.
    assert subprocess.run(["grep", "-rq", "RareBrowser", study]).returncode == 1
    with pytest.raises(InputError, match="0 participants"):
        erase(study, "p0099")


def test_exports_keep_ids_and_previews_apart_and_typed_text_as_text(study, tmp_path):
    edit(study, 'service = "link"', 'service = "prolific"')
    edit(study, "[recruit]", '[questionnaire.notes]\nquestion = "Anything else?"\n\n[recruit]')
    typed = ["=1+1", " @SUM(A1)", "-2", 'fine, "thanks"\n\x00✓']
    with connected(study) as client:
        client.headers["User-Agent"] = "+cmd"
        for number, text in enumerate(typed):
            visitor = Visitor(
                client, {"PROLIFIC_PID": f"secret{number}", "SESSION_ID": f"x{number}"}
            )
            assert visitor.finish()["stage"] == "questionnaire"
            visitor.post("questionnaire", {"replies": {"notes": text}}).raise_for_status()
        Visitor(client, kind="preview").finish()
    people = exported(study, participants=True)
    assert [row["reply_notes"] for row in people] == ["'=1+1", "' @SUM(A1)", "'-2", typed[3]]
    assert {row["browser"] for row in people} == {"'+cmd"}
    assert "secret" not in str(people + exported(study))
    assert "127.0.0.1" not in str(sql(study, "SELECT * FROM participants"))
    assert exported(study, worker_ids=True)[0]["worker"] == "secret0"
    assert {row["kind"] for row in exported(study, preview=True)} == {"preview"}

    said = clonk("export", study, "-o", tmp_path / "ds", "--psych-ds").stdout
    assert f"80 answers from {load_study(study).settings.database or study / 'study.db'}" in said
    description = json.loads((tmp_path / "ds" / "dataset_description.json").read_text())
    headers = [
        file.read_text().splitlines()[0].split(",")
        for file in tmp_path.glob("ds/data/table-*_data.csv")
    ]
    assert (description["@type"], len(headers)) == ("Dataset", 2)
    assert sorted(description["variableMeasured"]) == sorted({*headers[0], *headers[1]})


def test_format_1_migrates_with_its_data(study):
    Database(study, load_study(study).settings.database, revision="1").close()
    for statement in [
        "INSERT INTO designs VALUES (1, '{}', 'bank')",
        *(
            f"INSERT INTO clips VALUES (1, '{i}', 0, 'height', 'test', 'x', '{{}}', '{{}}', '[]')"
            for i in "ab"
        ),
        *(
            f"INSERT INTO participants VALUES ({n}, 't{n}', 1, 'human', 'k', {LONG_AGO})"
            for n in (1, 2)
        ),
        *(
            f"INSERT INTO answers VALUES ({n}, '{item}', 'height', 'low', 'high', "
            f"{t}, 3100, 2, {LONG_AGO})"
            for n, item, t in [(1, "a", 1), (1, "b", 2), (2, "b", 1)]
        ),
    ]:
        sql(study, statement)
    assert [",".join(row.values()) for row in exported(study)] == [
        f"{who},human,height,{item},low,high,3100,2,,{trial},2020-01-01T00:00:00.000Z,{why},1"
        for who, item, trial, why in [
            ("p0001", "a", 1, ""),
            ("p0001", "b", 2, ""),
            ("p0002", "b", 1, "dropped out"),
        ]
    ]
    assert [row["status"] for row in exported(study, participants=True)] == ["finished", "dropped"]
    with open_database(load_study(study)) as database, database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_the_dashboard_needs_its_password_and_counts_what_happened(study, client):
    Visitor(client).finish()
    halfway = Visitor(client)
    for item in halfway.items[:5]:
        halfway.answer_rightly(item)
    password = clonk("dashboard", study).stdout.split("Password: ")[1].split()[0]
    for path in ("", "clips", "trials.csv", "participants.csv", "report"):
        for auth in (None, ("a", ""), ("a", client.sign("preview")), ("a", "é")):
            assert client.get(f"dashboard/{path}", auth=auth).status_code == 401
    client.auth = "anyone", password
    page = "".join(client.get("dashboard/").text.split())
    assert "People:1usableof50" in page
    assert "<td>material</td><td>1</td><td>0</td><td>0</td>" in page  # one person is there now
    assert "<td>shape</td><td>1</td><td>2to2</td>" in page
    assert "<td>material</td><td>100%</td><td>5</td>" in page
    assert len(client.get("dashboard/trials.csv").text.splitlines()) == 1 + 20 + 13
    assert "material: steel" in client.get("dashboard/clips").text
    assert client.get("dashboard/report").status_code == 404
