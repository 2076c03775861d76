"""Simulated participants, who take part through the same routes as a browser.

They do not listen. Each recognises a clip by its hash, misperceives its latents at random and
answers for what it perceived. They exercise the pipeline and say nothing about people.
"""

import hashlib
import secrets
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any

import httpx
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
_NEVER_BY_PROXY = {"all://127.0.0.1": None, "all://localhost": None}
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
    try:
        with (
            httpx.Client(base_url=url, timeout=60, mounts=_NEVER_BY_PROXY) as client,
            ThreadPoolExecutor(_AT_ONCE) as pool,
        ):
            _check_clips(client, design)
            started, acknowledged = time.perf_counter(), []
            try:
                runs = pool.map(
                    lambda _: _take_part(_Browser(client, query, stop), design), range(count)
                )
                for done, run in enumerate(runs, 1):
                    acknowledged += run
                    progress("Simulated participants", done, count)
            finally:
                stop.set()
            seconds = time.perf_counter() - started
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"no study answers at {url} ({cause}); check `clonk serve`") from None
    return Simulation(count, sum(acknowledged), len(acknowledged), seconds)


def finished_so_far(database: Database, design: Design) -> int:
    """How many simulated participants have been through this design."""
    query = sa.select(sa.func.count(participants.c.id)).filter_by(
        kind="simulated", status="finished", design_id=design.id
    )
    with database.reading() as connection:
        return connection.execute(query).scalar_one()


def _check_clips(client: httpx.Client, design: Design) -> None:
    for clip in design.select("test"):
        sound = client.get(f"clips/{clip.item}.wav").content
        if hashlib.sha256(sound).hexdigest() != clip.sha256:
            raise InputError(
                f"{client.base_url} does not serve this study's clips; check the address"
            )


@dataclass(frozen=True)
class _Browser:
    client: httpx.Client
    query: dict[str, str]
    stop: Event
    token: str = field(default_factory=lambda: secrets.token_hex(16))

    def send(self, method: str, path: str, body: dict[str, Any]) -> Any:
        """As the page does, repeat a request until the server is back and has answered it."""
        headers, give_up = {"Authorization": f"Bearer {self.token}"}, time.monotonic() + _PATIENCE
        while True:
            try:
                reply = self.client.request(method, path, json=body, headers=headers)
                if reply.is_client_error:
                    raise InputError(
                        f"{reply.url} refused a simulated participant: {reply.text.strip()}"
                    )
                return reply.raise_for_status().json()
            except httpx.HTTPError:
                if time.monotonic() > give_up or self.stop.wait(0.2):
                    raise


def _take_part(browser: _Browser, design: Design) -> list[int]:
    """Returns the number of test answers in each save that was acknowledged."""
    if browser.stop.is_set():
        return []
    visit = {"query": browser.query}
    place = browser.send("PUT", "api/participant", visit)
    if place["stage"] == "headphones":  # they have no ears to check
        browser.send("POST", f"api/checks/{SKIP_CHECKS}", {"interval": 1})
        place = browser.send("POST", "api/progress", visit)
    acknowledged: list[int] = []
    for trial in place["trials"]:
        if browser.stop.is_set():
            return acknowledged
        if trial["item"] not in design.clips:
            raise InputError(
                f"{browser.client.base_url} serves another version of this study; restart it"
            )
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
