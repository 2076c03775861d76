"""The HTTP interface, on a real server."""

import csv
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import Visitor, connected, edit, prepared, sql

from clonk.experiment.export import export_trials
from clonk.experiment.simulate import simulate
from clonk.stimuli.errors import InputError


@pytest.mark.parametrize(
    "path", ["arrival", "progress", "answers", "checks/huggins-1-1", "questionnaire"]
)
def test_any_malformed_body_gets_a_4xx(client, path):
    visitor = Visitor(client)
    bodies = [
        b"",
        b"null",
        b"[]",
        b"{}",
        b"\xff\xfe",
        b"[" * 50_000,
        b'{"query": {"a": 1}}',
        b'{"replies": {"x": "y"}}',
    ]
    for body in bodies:
        assert client.post(f"api/{path}", content=body, headers=visitor.headers).status_code == 400
    assert not client.cookies


def test_each_answer_is_one_row_by_the_time_it_is_acknowledged(study, client, running):
    visitor = Visitor(client)
    responses = {"shape-edge": "no", "shape-curved": "yes", "shape-pointy": "no"}
    assert visitor.answer(visitor.items[1], responses, plays=2).status_code == 200
    truths = running.design.clips[visitor.items[1]].truths
    assert set(sql(study, "SELECT task, response, truth, trial, plays, rt_ms FROM answers")) == {
        (task, response, truths[task], 2, 2, 3200) for task, response in responses.items()
    }


def test_saving_again_changes_nothing_even_at_the_same_moment(study, client):
    visitor = Visitor(client)
    visitor.answer(visitor.items[-1], {"height": "low"})
    before = sql(study, "SELECT * FROM answers")
    with ThreadPoolExecutor(8) as pool:
        repeats = pool.map(
            lambda _: visitor.answer(visitor.items[-1], {"height": "high"}), range(16)
        )
        assert {reply.status_code for reply in repeats} == {200}
    assert sql(study, "SELECT * FROM answers") == before


def test_a_returning_participant_finds_their_place_and_order(study, client):
    visitor = Visitor(client)
    visitor.answer(visitor.items[4], {"material": "wood"})
    again = client.put("api/participant", json=visitor.visit, headers=visitor.headers).json()
    assert again == visitor.place()
    assert [trial["item"] for trial in again["trials"]] == visitor.items
    assert [trial["item"] for trial in again["trials"] if trial["answered"]] == [visitor.items[4]]
    assert sql(study, "SELECT kind FROM participants") == [("human",)]


def test_the_order_of_trials_is_unrelated_to_their_truth(client, running):
    firsts = [
        running.design.clips[Visitor(client, kind="simulated").items[4]].truths["material"]
        for _ in range(200)
    ]
    assert all(20 < firsts.count(name) < 80 for name in ("steel", "ceramic", "polystyrene", "wood"))


def test_nothing_but_the_sound_tells_test_clips_apart(study, client, running):
    tests = running.design.select("test")
    script = client.get("api/study").text + client.get("/").text
    headers = set()
    for clip in tests:
        assert clip.item not in script
        assert str(clip.drop.height)[:6] not in json.dumps(Visitor(client).first)
        reply = client.get(f"clips/{clip.item}.wav")
        assert reply.content == clip.path(study).read_bytes()
        headers.add(
            (*(pair for pair in reply.headers.items() if pair[0] != "date"), reply.content[:44])
        )
    assert len(headers) == 1
    assert {key for trial in Visitor(client).first["trials"] for key in trial} == {
        *("item", "block", "answered")
    }
    item = running.design.select("test", "height")[0].item
    low, high = (Visitor(client).answer(item, {"height": option}) for option in ("low", "high"))
    assert low.content == high.content


@pytest.mark.parametrize(
    "path", ["report", "study.db", "study.toml", "clips/x.wav", "api/shapes/x"]
)
def test_the_studys_other_files_are_not_served(client, path):
    assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    "changes",
    [
        {"responses": {"height": "medium"}},
        {"responses": {"material": "wood"}},
        {"responses": {}},
        {"responses": {"height": ["low"]}},
        {"item": "0" * 16},
        {"plays": -1},
        {"rt_ms": 10**30},
        {"truth": "low"},
    ],
)
def test_a_malformed_answer_is_refused_with_its_cause(study, client, changes):
    visitor = Visitor(client)
    reply = visitor.answer(**{"item": visitor.items[-1], "responses": {"height": "low"}} | changes)
    assert reply.status_code == 400
    assert reply.json()["error"]
    assert sql(study, "SELECT * FROM answers") == []


def test_examples_strangers_and_oversized_bodies_store_nothing(study, client, running):
    visitor, example = Visitor(client), running.design.select("example")[0]
    assert visitor.answer(example.item, example.truths).status_code == 400
    assert client.post("api/answers", content=b"{", headers=visitor.headers).status_code == 400
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(
            b"POST /api/answers HTTP/1.1\r\nHost: x\r\nContent-Length: 300000\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 413"  # before any of the body is sent
    visitor.headers = {"Authorization": "Bearer " + "0" * 32}
    assert visitor.answer(visitor.items[-1], {"height": "low"}).status_code == 401
    assert sql(study, "SELECT * FROM answers") == []


def test_simulated_participants_differ_and_are_exported_as_simulated(study, running, tmp_path):
    done = simulate(running.design, running.sign, running.url, 12)
    assert (done.rows, done.saves) == (12 * 20, 12 * 12)
    assert export_trials(study, tmp_path / "trials.csv").rows == 240
    with (tmp_path / "trials.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[:6] == ["observer", "kind", "task", "item", "truth", "response"]
    assert {row["kind"] for row in rows} == {"simulated"}
    assert all(
        row["truth"] == running.design.clips[row["item"]].truths[row["task"]] for row in rows
    )
    errors = {
        frozenset(
            (r["item"], r["task"])
            for r in rows
            if r["observer"] == who and r["truth"] != r["response"]
        )
        for who in {row["observer"] for row in rows}
    }
    assert len(errors) == 12


def test_simulating_against_another_study_stores_nothing(study, running):
    edit(study, "seed = 2017", "seed = 5")
    with pytest.raises(InputError, match="does not serve this study"):
        simulate(prepared(study), running.sign, running.url, 1)
    assert sql(study, "SELECT * FROM participants") == []


def test_server_py_serves_on_loopback_and_a_kill_loses_no_acknowledged_answer(study):
    command = [sys.executable, Path(__file__).parents[1] / "server.py", study, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with connected(study, url) as client:
                assert client.get("healthz").status_code == 200
                visitor = Visitor(client)
                for item in visitor.items[-4:]:
                    visitor.answer(item, {"height": "low"}).raise_for_status()
        finally:
            server.kill()
    assert sql(study, "SELECT count(*) FROM answers") == [(4,)]


def test_serving_loads_no_plotting_network_or_physics_library_even_to_render(study):
    edit(study, "seed = 2017", "seed = 5")
    program = (
        "import sys; from clonk.server import create_app; create_app(sys.argv[1]);"
        "print({'matplotlib', 'torch', 'numba', 'pybullet', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", program, study]).strip() == b"set()"
