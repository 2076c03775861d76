"""The Flask app and its server. `python server.py STUDY` is `clonk serve STUDY`."""

import logging
import re
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

from flask import Flask, Response, send_file
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server

from clonk.experiment.dashboard import dashboard_views
from clonk.experiment.database import Database, open_database
from clonk.experiment.design import Design, prepare
from clonk.experiment.facts import Signer
from clonk.experiment.participants import Door
from clonk.experiment.recruiting.campaign import recruiter_for
from clonk.experiment.served import note_served
from clonk.experiment.study import load_study
from clonk.experiment.views import experiment_views
from clonk.stimuli.errors import InputError
from clonk.stimuli.parallel import Progress, silent

LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 200_000  # bytes; the longest questionnaire takes 160,000
_ALWAYS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}|[0-9a-f]*:[0-9a-f:]*:[0-9a-f]*")


@dataclass(frozen=True)
class Running:
    url: str
    design: Design
    sign: Signer
    database: Database


class _Channel(HTTPChannel):
    """A connection that is left alone while a worker is sending on it.

    Otherwise waitress's loop spins on it and starves that worker of the interpreter, which cuts
    the rate of saves to a third.
    """

    sending = False

    def writable(self) -> bool:
        return not self.sending and super().writable()

    def write_soon(self, data: bytes) -> int:
        self.sending = not self.total_outbufs_len  # with a backlog, the worker needs the loop
        try:
            return super().write_soon(data)
        finally:
            self.sending = False
            if self.total_outbufs_len:
                self.server.pull_trigger()


def create_app(
    study: Path | str,
    report: Path | str | None = None,
    progress: Progress = silent,
    public: bool = True,
) -> Flask:
    """Migrate the database, render missing clips and return the app.

    A `report` file is served to anyone at /report, so leave it out for a real study.
    `public` is False for a server that no recruited person will reach.
    """
    loaded = load_study(study)
    database = open_database(loaded)
    try:
        design = prepare(loaded, database, progress)
        recruiter = recruiter_for(loaded, database)
        if public:
            note_served(loaded, database)
    except BaseException:
        database.close()
        raise
    door = Door(loaded.settings, database, design, recruiter)
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.extensions["door"] = door
    app.register_blueprint(experiment_views(loaded, door))
    app.register_blueprint(dashboard_views(loaded, database, design, door.sign))

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.extend(_ALWAYS)
        return response

    @app.get("/healthz")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    if report is not None:

        @app.get("/report")
        def show_report() -> Response:
            return send_file(Path(report).resolve())

    return app


@contextmanager
def serving(
    study: Path | str,
    host: str = LOOPBACK,
    port: int = 0,
    report: Path | str | None = None,
    progress: Progress = silent,
    public: bool = True,
) -> Iterator[Running]:
    """Serve a study from other threads while the block runs. Port 0 takes any free port."""
    with listen(host, port) as listener:
        app = create_app(study, report, progress, public)
        door = app.extensions["door"]
        logging.getLogger("waitress").addFilter(_without_addresses)
        # Waitress warns whenever a request waits for a thread, which is ordinary here.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        channels: dict = {}
        server = create_server(
            app,
            channels,
            sockets=[listener],
            ident="clonk",
            threads=16,  # those that wait for one commit share the next
            connection_limit=_connection_limit(),
            channel_timeout=30,
            cleanup_interval=5,
            max_request_body_size=_LARGEST_REQUEST,
        )
        server.channel_class = _Channel  # type: ignore[union-attr]
        stop = Event()

        def run() -> None:
            while not stop.is_set():
                wasyncore.loop(0.1, use_poll=True, map=channels, count=1)
                # A turn visits every connection. With many open, pausing lets work gather.
                if len(channels) > 100:
                    time.sleep(len(channels) * 3e-6)

        loop = Thread(target=run, daemon=True)
        loop.start()
        try:
            name = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
            address = f"[{name}]" if ":" in name else name
            url = f"http://{address}:{listener.getsockname()[1]}/"
            yield Running(url, door.design, door.sign, door.database)
        finally:
            stop.set()
            loop.join()
            server.task_dispatcher.shutdown()
            wasyncore.close_all(channels)
            door.database.close()


def _connection_limit() -> int:
    """A browser holds a few connections open, and each takes one of the process's files."""
    if sys.platform == "win32":
        return 500
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = max(soft, 8192 if hard == resource.RLIM_INFINITY else min(8192, hard))
    resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return min(wanted, 8192) - 100


def _without_addresses(record: logging.LogRecord) -> bool:
    """Waitress names the peer when a connection fails."""
    record.msg, record.args = _ADDRESS.sub("[address]", record.getMessage()), ()
    return True


def listen(host: str, port: int) -> socket.socket:
    """Claim an address."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0].lower()
        raise InputError(
            f"cannot serve on {host} port {port}: {cause}; choose another --port or --host"
        ) from None


if __name__ == "__main__":
    import runpy

    sys.argv.insert(1, "serve")
    runpy.run_module("clonk.cli", run_name="__main__")
