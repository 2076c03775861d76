"""Durable saves a second over HTTP: `python benchmarks/saves.py [PATH/TO/psiturk-server]`.

Fifty clients without pauses save 52 trials each, on loopback. The servers take turns for three
rounds, and the medians are shown. Linux only.
"""

import asyncio
import json
import os
import random
import re
import secrets
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from clonk.experiment.study import init_study

CLIENTS, TRIALS, ROUNDS = 50, 52, 3
STUDY = 'title = "Load"\nseed = 77\nconsent = "None."\n[blocks.material]\nclips = 52\n'

Request = tuple[str, str, object]


class Client:
    """The least HTTP that will do, so that the load takes little of the two cores."""

    def __init__(self, port: int) -> None:
        self.port, self.token = port, secrets.token_hex(16)
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, method: str, path: str, body: object = None) -> bytes:
        reader, writer = self.streams = self.streams or await asyncio.open_connection(
            "127.0.0.1", self.port
        )
        data = b"" if body is None else json.dumps(body).encode()
        head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\nUser-Agent: load\r\n"
        head += f"Authorization: Bearer {self.token}\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
        async with asyncio.timeout(30):
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
        reply = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
        if not headers.startswith(b"http/1.1 200") or b"error" in reply[:40]:
            raise RuntimeError(f"{method} {path}: {headers[:15]!r} {reply[:200]!r}")
        if b"connection: close" in headers:
            self.close()
        return reply

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None


async def clonk_saves(client: Client) -> list[Request]:
    trials = json.loads(await client.send("PUT", "/api/participant", {"query": {}}))["trials"]
    answer = {"responses": {"material": "wood"}, "rt_ms": 3500, "plays": 1}
    return [("POST", "/api/answers", answer | {"item": trial["item"]}) for trial in trials]


async def bare_saves(client: Client) -> list[Request]:
    return [("POST", "/save", {"item": f"{n:016x}", "response": "wood"}) for n in range(TRIALS)]


async def psiturk_saves(client: Client) -> list[Request]:
    """Each save sends all the trials so far, as psiturk.js does."""
    who = client.token
    await client.send("GET", f"/exp?hitId=h&assignmentId={who}&workerId={who}&mode=sandbox")
    trial = {
        "uniqueid": f"{who}:{who}",
        "dateTime": 0,
        "trialdata": {"item": "0" * 16, "response": "wood"},
    }
    saved = [{"currenttrial": n, "data": [trial] * n} for n in range(1, TRIALS + 1)]
    return [("PUT", f"/sync/{who}:{who}", body) for body in saved]


async def rush(
    port: int, enrol: Callable[[Client], Awaitable[list[Request]]]
) -> tuple[float, float]:
    """Saves a second, and the 99th percentile of their time in ms."""
    clients, times = [Client(port) for _ in range(CLIENTS)], []
    plans = [await enrol(client) for client in clients]

    async def run(client: Client, plan: list[Request]) -> None:
        for request in plan:
            sent = time.perf_counter()
            await client.send(*request)
            times.append(time.perf_counter() - sent)
        client.close()

    started = time.perf_counter()
    await asyncio.gather(*map(run, clients, plans))
    return len(times) / (time.perf_counter() - started), 1000 * np.quantile(times, 0.99)


async def human_pace(port: int, people: int = 1000, trials: int = 8) -> list[float]:
    """Each arrives within 20 s, then loads a clip and answers every 4 to 6 s. An error raises."""
    times = []

    async def run(client: Client) -> None:
        await asyncio.sleep(random.uniform(0, 20))
        for method, path, body in (await clonk_saves(client))[:trials]:
            await client.send("GET", f"/clips/{body['item']}.wav")
            await asyncio.sleep(random.uniform(4, 6))
            sent = time.perf_counter()
            await client.send(method, path, body)
            times.append(time.perf_counter() - sent)
        client.close()

    await asyncio.gather(*(run(Client(port)) for _ in range(people)))
    return times


@contextmanager
def served(folder: Path, *command: object) -> Iterator[tuple[int, int]]:
    """Yields the port and the process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    process = subprocess.Popen(
        [str(part).format(port=port) for part in command],
        cwd=folder,
        env=os.environ
        | {
            "PORT": str(port),
            "PSITURK_PORT": str(port),
            "PSITURK_GLOBAL_CONFIG_LOCATION": str(folder),
        },
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        while process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield port, process.pid
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def store_a_million(study: Path) -> None:
    with closing(sqlite3.connect(study / "study.db")) as database, database:
        items = [item for (item,) in database.execute("SELECT item FROM clips WHERE role = 'test'")]
        numbers, when = (
            range(10_000, 10_000 + 10**6 // len(items) + 1),
            "2027-01-01 00:00:00.000000",
        )
        columns = "id, token_sha256, design_id, kind, order_key, consented_at, status"
        database.executemany(
            f"INSERT INTO participants ({columns}) "
            "VALUES (?, ?, 1, 'simulated', '', ?, 'finished')",
            ((n, str(n), when) for n in numbers),
        )
        database.executemany(
            "INSERT INTO answers VALUES (?, ?, 'material', 'wood', 'wood', 1, 3500, 1, ?, 0)",
            ((n, item, when) for n in numbers for item in items),
        )


def main(scratch: Path, psiturk: Path | None) -> None:
    with ExitStack() as stack:
        servers = {}
        for name in ("clonk", "clonk, a million rows stored"):
            study = init_study(scratch / name).folder
            (study / "study.toml").write_text(STUDY)
            command = sys.executable, "-m", "clonk.cli", "serve", ".", "--port", "{port}"
            servers[name] = *stack.enter_context(served(study, *command)), clonk_saves
            asyncio.run(rush(servers[name][0], clonk_saves))
        store_a_million(study)
        command = (
            sys.executable,
            Path(__file__).resolve().with_name("bare_server.py"),
            "bare.db",
            "{port}",
        )
        servers["bare Flask insert"] = *stack.enter_context(served(scratch, *command)), bare_saves
        for workers in ("auto", "1") if psiturk else ():
            folder = scratch / f"psiturk-{workers}"
            (folder / "templates").mkdir(parents=True)
            for name in ("exp", "thanks-mturksubmit", "closepopup"):
                (folder / "templates" / f"{name}.html").write_text("page")
            (folder / "config.txt").write_text(
                f"[Server Parameters]\nhost = 127.0.0.1\nthreads = {workers}\n"
            )
            servers[f"psiTurk, workers = {workers}"] = (
                *stack.enter_context(served(folder, psiturk)),
                psiturk_saves,
            )

        rounds = [
            [asyncio.run(rush(port, saves)) for port, _, saves in servers.values()]
            for _ in range(ROUNDS)
        ]
        medians = np.median(rounds, axis=0)
        for name, (rate, p99) in zip(servers, medians, strict=True):
            print(
                f"| {name} | {rate:.0f} | {p99:.0f} ms | {medians[0, 0] / rate:.2f} |", flush=True
            )

        port, pid, _ = servers["clonk"]
        times = asyncio.run(human_pace(port))
        peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
        print(
            f"1,000 at human pace: {len(times)} saves, p99 {1000 * np.quantile(times, 0.99):.0f} ms"
        )
        print(f"Peak memory: {peak:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
