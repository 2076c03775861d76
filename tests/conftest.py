import secrets
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import numpy as np
import pytest
from hypothesis import settings

from clonk.experiment.database import Database
from clonk.experiment.design import prepare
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
    with Database(folder) as database:
        return prepare(load_study(folder), database)


def sql(folder, query):
    """Read the database without any of clonk's code."""
    with closing(sqlite3.connect(folder / "study.db")) as connection, connection:
        return connection.execute(query).fetchall()


def tap(point, impulse, listener):
    """One impact at time 0, along the surface's normal."""
    normal = np.array(impulse) / np.linalg.norm(impulse)
    vectors = (np.array([v], dtype=float) for v in (point, impulse, normal, listener, (0, 0)))
    return Impacts(np.zeros(1), *vectors)


def clonk(*arguments, cwd=None):
    command = [sys.executable, "-P", "-m", "clonk.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=280)


class Visitor:
    """A participant who uses the routes by hand."""

    def __init__(self, client, kind="human"):
        self.client = client
        self.headers = {"Authorization": f"Bearer {secrets.token_hex(16)}"}
        self.first = client.put("api/participant", json={"kind": kind}, headers=self.headers).json()
        self.items = [trial["item"] for trial in self.first["trials"]]

    def answer(self, item, responses, **changes):
        body = {"item": item, "responses": responses, "rt_ms": 3200, "plays": 1} | changes
        return self.client.post("api/answers", json=body, headers=self.headers)

    def place(self):
        return self.client.get("api/participant", headers=self.headers).json()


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
    edit(folder, "sweeps = 30", "sweeps = 3")
    prepared(folder)
    return folder


@pytest.fixture
def study(small_template, tmp_path):
    """A study of four clips a block, with a fresh database."""
    return shutil.copytree(small_template, tmp_path / "study")


@pytest.fixture
def running(study):
    with serving(study) as server:
        yield server


@pytest.fixture
def client(running):
    with httpx.Client(base_url=running.url, trust_env=False) as session:
        yield session
