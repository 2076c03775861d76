"""The experimenter's pages. Every one needs the study's password."""

from pathlib import Path

from flask import Blueprint, Response, abort, render_template, request, send_file

from .database import Database, open_database
from .design import Design
from .export import Tables, csv_chunks
from .facts import Signer
from .overview import overview
from .study import REPORT_PAGE, Study, load_study

_KINDS = {"human": "People", "preview": "Previews", "simulated": "Simulated participants"}


def access(study: Path | str) -> dict[str, str]:
    """The study's `url`, the dashboard's `password`, and the key for a `preview`."""
    loaded = load_study(study)
    with open_database(loaded) as database:
        sign = Signer(database)
    url = (loaded.settings.recruit.url or "http://127.0.0.1:8000").rstrip("/")
    return {"url": f"{url}/", "password": sign("dashboard"), "preview": sign("preview")}


def dashboard_views(study: Study, database: Database, design: Design, sign: Signer) -> Blueprint:
    views = Blueprint("dashboard", __name__, url_prefix="/dashboard")
    report = study.folder.resolve() / REPORT_PAGE

    @views.before_request
    def guard() -> Response | None:
        given = request.authorization
        if given is not None and sign.accepts(given.get("password") or "", "dashboard"):
            return None
        hint = "Any name will do. `clonk dashboard STUDY` prints the password."
        return Response(
            hint, 401, {"WWW-Authenticate": 'Basic realm="clonk"'}, mimetype="text/plain"
        )

    @views.get("/")
    def progress() -> str:
        kind = request.args.get("kind", "human")
        return render_template(
            "dashboard.html",
            title=study.settings.title,
            kinds=_KINDS,
            kind=kind if kind in _KINDS else abort(404),
            preview=sign("preview"),
            has_report=report.exists(),
            **overview(database, study.settings, design, kind),
        )

    @views.get("/clips")
    def clips() -> str:
        shown = [clip for clip in design.clips.values() if clip.block]
        return render_template("clips.html", title=study.settings.title, clips=shown)

    @views.get("/<any(trials, participants):table>.csv")
    def export(table: str) -> Response:
        rows = getattr(Tables(database, study.settings), table)()
        return Response((text for text, _ in csv_chunks(rows)), mimetype="text/csv")

    @views.get("/report")
    def latest_report() -> Response:
        return send_file(report) if report.exists() else abort(404, "Run `clonk report` first.")

    return views
