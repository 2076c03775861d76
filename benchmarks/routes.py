"""Each HTTP route's time for one client: at first, and with 20 and with 2,000 people stored."""

import asyncio
import secrets
import statistics
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import httpx
from saves import STUDY, Client, clonk_saves, served
from timing import seconds, show

from clonk.experiment.dashboard import access

VISIT = {"query": {}}


async def take_part(port: int, people: int) -> None:
    async def one() -> None:
        client = Client(port)
        for request in [*await clonk_saves(client), ("POST", "/api/progress", VISIT)]:
            await client.send(*request)
        client.close()

    for _ in range(people // 20):
        await asyncio.gather(*(one() for _ in range(20)))


def visits(port: int, password: str, count: int) -> dict[str, float]:
    """The median time of each route, in ms."""
    times = defaultdict(list)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:

        def timed(method: str, path: str, name: str = "", **more: object) -> None:
            send = partial(client.request, method, path, **more)
            times[f"`{method} {name or path}`"].append(seconds(lambda: send().raise_for_status()))

        for _ in range(count):
            client.headers["Authorization"] = f"Bearer {secrets.token_hex(16)}"
            timed("GET", "/")
            timed("GET", "/api/study")
            timed("POST", "/api/arrival", json=VISIT)
            timed("PUT", "/api/participant", json=VISIT)
            timed("POST", "/api/progress", json=VISIT)
            item = client.post("/api/progress", json=VISIT).json()["trials"][0]["item"]
            timed("GET", f"/clips/{item}.wav", "/clips/ITEM.wav")
            answer = {"item": item, "responses": {"material": "wood"}, "rt_ms": 3500, "plays": 1}
            timed("POST", "/api/answers", json=answer)
            timed("GET", "/dashboard/", auth=("", password))
            timed("GET", "/dashboard/trials.csv", auth=("", password))
    return {name: 1000 * statistics.median(each) for name, each in times.items()}


def main(study: Path) -> None:
    (study / "study.toml").write_text(STUDY)
    command = sys.executable, "-m", "clonk.cli", "serve", ".", "--port", "{port}"
    with served(study, *command) as (port, _):
        password = access(study)["password"]
        columns = [visits(port, password, 1)]
        for people in (20, 1980):
            asyncio.run(take_part(port, people))
            columns.append(visits(port, password, 7))
    for name in columns[0]:
        show(name, *(f"{column[name]:,.1f} ms" for column in columns))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
