"""Simulated participants, who take part through the same routes as a browser.

They do not listen. Each recognises a clip by its hash, misperceives its latents at random and
answers for what it perceived. They exercise the pipeline and say nothing about people.
"""

import hashlib
import secrets
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from threading import Event
from typing import Any

import httpx
import numpy as np

from ..stimuli.drop import Drop, within_limits
from ..stimuli.errors import InputError
from ..stimuli.parallel import Progress, silent
from ..stimuli.prior import Prior
from .design import Design

_AT_ONCE = 8
_NEVER_BY_PROXY = {"all://127.0.0.1": None, "all://localhost": None}
_LAPSE = 0.05
_SHAPE_MISSED = 0.5


@dataclass(frozen=True)
class Simulation:
    participants: int
    rows: int  # test answers acknowledged
    saves: int  # requests acknowledged: one for each clip
    seconds: float

    @property
    def saves_per_s(self) -> float:
        return self.saves / self.seconds


def simulate(design: Design, url: str, count: int, progress: Progress = silent) -> Simulation:
    """Take `count` simulated participants through the study that is served at `url`."""
    stop = Event()
    try:
        with (
            httpx.Client(base_url=url, timeout=60, mounts=_NEVER_BY_PROXY) as client,
            ThreadPoolExecutor(_AT_ONCE) as pool,
        ):
            _check_clips(client, design)
            started, acknowledged = time.perf_counter(), []
            try:
                runs = pool.map(lambda _: _take_part(client, design, stop), range(count))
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


def misperceive(drop: Drop, prior: Prior, rng: np.random.Generator) -> Drop:
    guess = prior.sample(rng)
    if rng.random() < _LAPSE:
        return guess
    modulus, height, restitution, alpha, beta = rng.standard_normal(5).tolist()
    noisy = {
        "specific_modulus": drop.specific_modulus * 1.6**modulus,
        "height": drop.height + 0.3 * height * (prior.heights.high - prior.heights.low),
        "restitution": drop.restitution + 0.1 * restitution,
        "alpha": drop.alpha * 3**alpha,
        "beta": drop.beta * 3**beta,
    }
    shape = guess.shape if rng.random() < _SHAPE_MISSED else drop.shape
    return replace(drop, **prior.shaped(shape), **within_limits(noisy))


def _check_clips(client: httpx.Client, design: Design) -> None:
    for clip in design.select("test"):
        sound = client.get(f"clips/{clip.item}.wav").content
        if hashlib.sha256(sound).hexdigest() != clip.sha256:
            raise InputError(
                f"{client.base_url} does not serve this study's clips; check the address"
            )


def _take_part(client: httpx.Client, design: Design, stop: Event) -> list[int]:
    """Returns the number of answers in each save that was acknowledged."""
    headers = {"Authorization": f"Bearer {secrets.token_hex(16)}"}

    def send(method: str, path: str, body: dict[str, Any]) -> Any:
        return client.request(method, path, json=body, headers=headers).raise_for_status().json()

    if stop.is_set():
        return []
    place = send("PUT", "api/participant", {"kind": "simulated"})
    acknowledged = []
    for trial in place["trials"]:
        if stop.is_set():
            break
        clip = design.clips.get(trial["item"])
        if clip is None:
            raise InputError(f"{client.base_url} serves another version of this study; restart it")
        rng = np.random.default_rng([zlib.crc32(place["observer"].encode()), int(clip.item, 16)])
        perceived = misperceive(clip.drop, design.prior, rng)
        responses = {
            task.name: task.answer(perceived) for task in design.blocks[trial["block"]].tasks
        }
        body = {"item": clip.item, "responses": responses, "rt_ms": None, "plays": 0}
        send("POST", "api/answers", body)
        acknowledged.append(len(responses))
    return acknowledged
