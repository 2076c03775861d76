import os
import re
import secrets
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
import numpy as np
import psycopg
import pytest
from hypothesis import settings

from clonk.experiment.database import open_database
from clonk.experiment.design import prepare
from clonk.experiment.facts import Signer
from clonk.experiment.study import init_study, load_study
from clonk.server import serving
from clonk.stimuli.impacts import Impacts

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def edit(folder, old, new):
    file = folder / "study.toml"
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def prepared(folder):
    loaded = load_study(folder)
    with open_database(loaded) as database:
        return prepare(loaded, database)


def sql(folder, query):
    """Use the database without any of clonk's code."""
    url = tomllib.loads((folder / "study.toml").read_text(encoding="utf-8")).get("database")
    with closing(
        psycopg.connect(url) if url else sqlite3.connect(folder / "study.db")
    ) as connection:
        cursor = connection.execute(query)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
        return rows


@contextmanager
def connected(folder, url=None):
    """A client of the study, which is served for it unless a `url` is given."""
    with ExitStack() as stack:
        url = url or stack.enter_context(serving(folder)).url
        session = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=30))
        with open_database(load_study(folder)) as database:
            session.design, session.sign = prepared(folder), Signer(database)
        yield session


def listen_to_check(sound):
    """The interval, from 1, that a listener with headphones would choose."""
    parts = [sound[start : start + 44100] for start in (0, 66150, 132300)]
    if np.abs(np.fft.rfft(parts[0][:, 0])).argmax() == 200 and abs(parts[0]).max() < 0.06:
        return int(np.argmin([part.std() for part in parts])) + 1
    return int(np.argmax([np.std(part[:, 0] - part[:, 1]) for part in parts])) + 1


def tap(point, impulse, listener):
    """One impact at time 0, along the surface's normal."""
    normal = np.array(impulse) / np.linalg.norm(impulse)
    vectors = (np.array([v], dtype=float) for v in (point, impulse, normal, listener, (0, 0)))
    return Impacts(np.zeros(1), *vectors)


def clonk(*arguments, cwd=None):
    command = [sys.executable, "-P", "-m", "clonk.cli", *map(str, arguments)]
    return subprocess.run(command, input="", capture_output=True, text=True, cwd=cwd, timeout=280)


class Visitor:
    """A participant who uses the routes by hand."""

    def __init__(self, client, query=None, kind="human"):
        self.client = client
        self.visit = {
            "query": (query or {}) | ({} if kind == "human" else {kind: client.sign(kind)})
        }
        token = client.post("api/arrival", json=self.visit).json()["token"] or secrets.token_hex(16)
        self.headers = {"Authorization": f"Bearer {token}"}
        self.first = client.put("api/participant", json=self.visit, headers=self.headers).json()
        self.items = [trial["item"] for trial in self.first.get("trials", [])]

    def post(self, path, body):
        return self.client.post(f"api/{path}", json=body, headers=self.headers)

    def answer(self, item, responses, **changes):
        return self.post(
            "answers", {"item": item, "responses": responses, "rt_ms": 3200, "plays": 1} | changes
        )

    def answer_rightly(self, item, **changes):
        return self.answer(item, self.client.design.clips[item].truths, **changes)

    def place(self):
        return self.post("progress", self.visit).json()

    def finish(self, **changes):
        for trial in self.place()["trials"]:
            self.answer_rightly(trial["item"], **changes).raise_for_status()
        return self.place()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLONK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def small_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    init_study(folder)
    edit(folder, "clips = 52", "clips = 4")
    edit(folder, "examples = 4", "examples = 2")
    edit(folder, '["modal", "unsupervised"]', '["unsupervised"]')
    edit(folder, "sweeps = 30", "sweeps = 3")
    edit(folder, '["huggins", "antiphase"]', "[]")
    edit(folder, "catch_trials = 2", "catch_trials = 0")
    edit(
        folder,
        re.search(r"(?s)\[questionnaire.*know\?\"", (folder / "study.toml").read_text())[0],
        "",
    )
    prepared(folder)
    return folder


@pytest.fixture
def study(small_template, tmp_path):
    """A study of four clips a block, without checks or questionnaire."""
    return shutil.copytree(small_template, tmp_path / "study")


@pytest.fixture(scope="session")
def box_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("box")
    file = init_study(folder, "box").folder / "study.toml"
    text = re.sub(r"(?m)^clips = \d+", "clips = 2", file.read_text(encoding="utf-8"))
    file.write_text(re.sub(r"(?s)\[quality\].*?(?=\[recruit\])", "", text), encoding="utf-8")
    edit(folder, "examples = 8", "examples = 4")
    edit(folder, '["tally", "sampler"]', '["tally"]')
    prepared(folder)
    return folder


@pytest.fixture
def box_study(box_template, tmp_path):
    """The box template with two clips a block, without checks or questionnaire."""
    return shutil.copytree(box_template, tmp_path / "box")


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is most of a report's time, and other tests look at the figures."""
    monkeypatch.setattr(
        "clonk.analysis.publish.rendered", lambda charts: [{"svg": b""}] * len(charts)
    )


@pytest.fixture
def running(study):
    with serving(study) as server:
        yield server


@pytest.fixture
def client(study, running):
    with connected(study, running.url) as session:
        yield session


@pytest.fixture(scope="session")
def postgresql():
    """The address of a PostgreSQL server of the tests' own."""
    programs = Path(
        shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    ).parent
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "clonk", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            yield f"postgresql://clonk@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "postgresql"])
def study_on_each_database(request, small_template, tmp_path):
    """The small study, with a database that does not exist yet."""
    folder = shutil.copytree(
        small_template, tmp_path / "study", ignore=shutil.ignore_patterns("*.db")
    )
    if request.param == "postgresql":
        server, name = request.getfixturevalue("postgresql"), f"t{secrets.token_hex(6)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        edit(
            folder,
            '# database = "postgresql://clonk@localhost/clonk"',
            f'database = "{server}/{name}"',
        )
    return folder
