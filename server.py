"""The Flask app and its server. `python server.py STUDY` is `clonk serve STUDY`."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

from flask import Flask, Response, send_file
from waitress import wasyncore
from waitress.server import create_server

from clonk.experiment.database import Database
from clonk.experiment.design import Design, prepare
from clonk.experiment.study import load_study
from clonk.experiment.views import experiment_views
from clonk.stimuli.errors import InputError
from clonk.stimuli.parallel import Progress, silent

LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 16_384  # bytes; an answer takes about 150


@dataclass(frozen=True)
class Running:
    url: str
    design: Design


def create_app(study: Path | str, report: Path | None = None, progress: Progress = silent) -> Flask:
    """Migrate the database, render missing clips and return the app.

    A `report` file is served to anyone at /report, so leave it out for a real study.
    """
    loaded = load_study(study)
    database = Database(loaded.folder)
    try:
        design = prepare(loaded, database, progress)
    except BaseException:
        database.close()
        raise
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _LARGEST_REQUEST
    app.extensions.update(database=database, design=design)
    app.register_blueprint(experiment_views(loaded, database, design))

    @app.get("/healthz")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    if report is not None:

        @app.get("/report")
        def show_report() -> Response:
            return send_file(report.resolve())

    return app


@contextmanager
def serving(
    study: Path | str,
    host: str = LOOPBACK,
    port: int = 0,
    report: Path | None = None,
    progress: Progress = silent,
) -> Iterator[Running]:
    """Serve a study from other threads while the block runs. Port 0 takes any free port."""
    with listen(host, port) as listener:
        app = create_app(study, report, progress)
        # Waitress warns whenever a request waits for a thread, which is ordinary here.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        channels: dict = {}
        server = create_server(
            app,
            channels,
            sockets=[listener],
            ident="clonk",
            connection_limit=1000,
            max_request_body_size=_LARGEST_REQUEST,
        )
        stop = Event()

        def run() -> None:
            while not stop.is_set():
                wasyncore.loop(0.1, use_poll=True, map=channels, count=1)

        loop = Thread(target=run, daemon=True)
        loop.start()
        try:
            name = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
            address = f"[{name}]" if ":" in name else name
            yield Running(
                f"http://{address}:{listener.getsockname()[1]}/", app.extensions["design"]
            )
        finally:
            stop.set()
            loop.join()
            server.task_dispatcher.shutdown()
            wasyncore.close_all(channels)
            app.extensions["database"].close()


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
    import sys

    sys.argv.insert(1, "serve")
    runpy.run_module("clonk.cli", run_name="__main__")
