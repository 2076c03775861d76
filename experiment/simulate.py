"""Simulated participants, who take part through the same routes as a browser.

They do not listen. Each recognises a clip by its hash, misperceives its latents at random and
answers for what it perceived. They exercise the pipeline and say nothing about people.
"""

import hashlib
import json
import secrets
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from http.client import HTTPConnection, HTTPException, HTTPSConnection, InvalidURL
from threading import Event
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import sqlalchemy as sa

from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from .database import Database
from .design import Design
from .facts import Signer
from .recordings import Beeps, Recording
from .schema import participants
from .stages import SKIP_CHECKS

_AT_ONCE = 8
_CONNECTIONS: dict[str, type[HTTPConnection]] = {"http": HTTPConnection, "https": HTTPSConnection}
_PATIENCE = 60  # s without a server
_UNRECOGNISED = 0.5  # of recordings


@dataclass(frozen=True)
class Simulation:
    participants: int
    rows: int  # test answers acknowledged
    saves: int  # requests acknowledged: one for each clip
    seconds: float

    @property
    def saves_per_s(self) -> float:
        return self.saves / self.seconds


def simulate(
    design: Design, sign: Signer, url: str, count: int, progress: Progress = silent
) -> Simulation:
    """Take `count` simulated participants through the study that is served at `url`."""
    stop, query = Event(), {"simulated": sign("simulated")}

    def take_part(_: int) -> list[int]:
        with closing(_Browser(url, stop)) as browser:
            return _take_part(browser, query, design)

    try:
        with closing(_Browser(url, stop)) as browser:
            _check_clips(browser, design)
        started, acknowledged = time.perf_counter(), []
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            try:
                for done, run in enumerate(pool.map(take_part, range(count)), 1):
                    acknowledged += run
                    progress("Simulated participants", done, count)
            finally:
                stop.set()
    except (OSError, HTTPException) as error:
        raise InputError(f"no study answers at {url} ({error}); check `clonk serve`") from None
    return Simulation(count, sum(acknowledged), len(acknowledged), time.perf_counter() - started)


def finished_so_far(database: Database, design: Design) -> int:
    """How many simulated participants have been through this design."""
    query = sa.select(sa.func.count(participants.c.id)).filter_by(
        kind="simulated", status="finished", design_id=design.id
    )
    with database.reading() as connection:
        return connection.execute(query).scalar_one()


class _Browser:
    """One connection. With httpx, the client would cost twice what the server does."""

    def __init__(self, url: str, stop: Event) -> None:
        self.url, self.stop, parts = url, stop, urlsplit(url)
        if parts.scheme not in _CONNECTIONS or not parts.netloc:
            raise InvalidURL("it must start with http:// or https://")
        self._root = parts.path.rstrip("/")
        self._connection = _CONNECTIONS[parts.scheme](parts.netloc, timeout=60)
        self._headers = {
            "Authorization": f"Bearer {secrets.token_hex(16)}",
            "Content-Type": "application/json",
        }

    def request(self, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        self._connection.request(method, f"{self._root}/{path}", body, self._headers)
        reply = self._connection.getresponse()
        return reply.status, reply.read()

    def send(self, method: str, path: str, body: dict[str, Any]) -> Any:
        """As the page does, repeat a request until the server is back and has answered it."""
        give_up = time.monotonic() + _PATIENCE
        while True:
            try:
                status, reply = self.request(method, path, json.dumps(body).encode())
                if status >= 500:
                    raise HTTPException(f"status {status}")
                if status != 200:
                    said = reply.decode(errors="replace").strip()
                    raise InputError(f"{self.url} refused a simulated participant: {said}")
                return json.loads(reply)
            except (OSError, HTTPException):
                self.close()  # the next request connects anew
                if time.monotonic() > give_up or self.stop.wait(0.2):
                    raise

    def close(self) -> None:
        self._connection.close()


def _check_clips(browser: _Browser, design: Design) -> None:
    for clip in design.select("test"):
        _, sound = browser.request("GET", f"clips/{clip.item}.wav")
        if hashlib.sha256(sound).hexdigest() != clip.sha256:
            raise InputError(f"{browser.url} does not serve this study's clips; check the address")


def _take_part(browser: _Browser, query: dict[str, str], design: Design) -> list[int]:
    """Returns the number of test answers in each save that was acknowledged."""
    if browser.stop.is_set():
        return []
    visit = {"query": query}
    place = browser.send("PUT", "api/participant", visit)
    if place["stage"] == "headphones":  # they have no ears to check
        browser.send("POST", f"api/checks/{SKIP_CHECKS}", {"interval": 1})
        place = browser.send("POST", "api/progress", visit)
    acknowledged: list[int] = []
    for trial in place["trials"]:
        if browser.stop.is_set():
            return acknowledged
        if trial["item"] not in design.clips:
            raise InputError(f"{browser.url} serves another version of this study; restart it")
        responses = _respond(design, trial["item"], trial["block"], place["observer"])
        body = {"item": trial["item"], "responses": responses, "rt_ms": None, "plays": 0}
        browser.send("POST", "api/answers", body)
        acknowledged.append(len(responses))
    if browser.send("POST", "api/progress", visit)["stage"] == "questionnaire":
        browser.send("POST", "api/questionnaire", {"replies": {}})
        browser.send("POST", "api/progress", visit)
    return acknowledged


def _respond(design: Design, item: str, block: str, observer: str) -> dict[str, str]:
    stimulus, tasks = design.clips[item].stimulus, design.blocks[block].tasks
    rng = np.random.default_rng([zlib.crc32(observer.encode()), int(item, 16)])
    if isinstance(stimulus, Beeps):
        return {}
    if not isinstance(stimulus, Recording):
        stimulus = design.scene.misperceived(stimulus, design.prior, rng)
    elif rng.random() < _UNRECOGNISED:
        stimulus = replace(stimulus, label=str(rng.choice(tasks[0].options)))
    return {task.name: task.answer(stimulus) or str(rng.choice(task.options)) for task in tasks}
