"""The routes that participants' browsers use."""

from functools import lru_cache, partial
from typing import Any

from flask import Blueprint, Response, abort, jsonify, render_template, request
from pydantic import BaseModel, ConfigDict, ValidationError
from werkzeug.exceptions import HTTPException

from ..stimuli.errors import InputError
from .database import Database
from .design import Design
from .participants import (
    Kind,
    Participant,
    Trial,
    answered_items,
    enrol,
    find_participant,
    pseudonym,
    save_trial,
)
from .script import shape_mesh, study_script
from .study import Study

_TOKEN_LENGTHS = range(32, 129)
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"


class _Enrolment(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Kind


def experiment_views(study: Study, database: Database, design: Design) -> Blueprint:
    views = Blueprint(
        "experiment",
        __name__,
        static_folder="static",
        static_url_path="/static",
        template_folder="templates",
    )
    script = study_script(study.settings, design)
    mesh = lru_cache(maxsize=64)(partial(shape_mesh, design))
    folder = study.folder.resolve()

    @lru_cache(maxsize=2048)  # a participant never changes, and a refusal is not cached
    def holder(token: str) -> Participant:
        return find_participant(database, design, token) or abort(401, "not enrolled")

    @views.get("/")
    def page() -> tuple[str, dict[str, str]]:
        html = render_template("index.html", title=study.settings.title)
        return html, {"Content-Security-Policy": _POLICY}

    @views.get("/api/study")
    def describe_study() -> dict[str, Any]:
        return script

    @views.get("/api/shapes/<shape>")
    def describe_shape(shape: str) -> dict[str, Any]:
        return mesh(shape) or abort(404)

    @views.get("/clips/<item>.wav")
    def clip(item: str) -> Response:
        found = design.clips.get(item) or abort(404)
        # Not `send_file`: its date and tag would show the order in which the classes were rendered.
        headers = {"Cache-Control": "public, max-age=31536000, immutable, no-transform"}
        return Response(found.path(folder).read_bytes(), mimetype="audio/wav", headers=headers)

    @views.put("/api/participant")
    def join() -> dict[str, Any]:
        enrol(database, design, _token(), _Enrolment.model_validate_json(request.data).kind)
        return place()

    @views.get("/api/participant")
    def place() -> dict[str, Any]:
        participant = holder(_token())
        answered = answered_items(database, participant)
        trials = [
            {"item": item, "block": design.clips[item].block, "answered": item in answered}
            for item in participant.order
        ]
        return {"observer": pseudonym(participant.kind, participant.id), "trials": trials}

    @views.post("/api/answers")
    def save() -> dict[str, Any]:
        participant, trial = holder(_token()), Trial.model_validate_json(request.data)
        save_trial(database, design, participant, trial)
        return {"saved": trial.item}

    @views.after_request
    def protect(response: Response) -> Response:
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    views.register_error_handler(HTTPException, lambda e: (jsonify(error=e.description), e.code))
    views.register_error_handler(InputError, lambda e: (jsonify(error=str(e)), 400))
    views.register_error_handler(ValidationError, lambda e: (jsonify(error=_malformed(e)), 400))
    return views


def _token() -> str:
    """The secret that a browser makes up for itself. It takes the place of a cookie."""
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if len(token) not in _TOKEN_LENGTHS:
        abort(401, "send 'Authorization: Bearer TOKEN', with a token of 32 to 128 characters")
    return token


def _malformed(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
