"""The routes that participants' browsers use."""

import gzip
import io
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal

from flask import Blueprint, Response, abort, jsonify, render_template, request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from werkzeug.exceptions import HTTPException
from werkzeug.wsgi import wrap_file

from ..stimuli.errors import InputError
from .answers import Recorder, Trial, Withdrawn
from .exclusion import pseudonym
from .headphones import CHECKS, EXAMPLE_LAYOUT, check_sound
from .participants import Door, Participant, TurnedAway
from .script import LONGEST_TEXT, shape_mesh, study_script
from .stages import QUESTIONNAIRE, SKIP_CHECKS, Standing, advance
from .study import Study

_TOKEN_LENGTHS = range(32, 129)
_PACKET = 1400  # bytes
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'"


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Visit(_Body):
    query: dict[str, str]  # of the address that was opened


class _Choice(_Body):
    interval: Literal[1, 2, 3]


class _Replies(_Body):
    replies: dict[str, Annotated[str, Field(max_length=LONGEST_TEXT)]]


def experiment_views(study: Study, door: Door) -> Blueprint:
    views = Blueprint(
        "experiment",
        __name__,
        static_folder="static",
        static_url_path="/static",
        template_folder="templates",
    )
    settings, design, folder = study.settings, door.design, study.folder.resolve()
    script = study_script(study, design)
    modules = sorted(path.name for path in Path(views.root_path).glob("static/*.js"))
    mesh = lru_cache(maxsize=64)(partial(shape_mesh, design))
    recorder = Recorder(door.database, design)
    standing = partial(advance, door.database, settings, design)

    @lru_cache(maxsize=2048)  # a participant never changes, and a refusal is not cached
    def holder(token: str) -> Participant:
        return door.find(token) or abort(401, "not enrolled")

    def layouts(participant: Participant, found: Standing) -> dict[str, str]:
        return found.attempt.layouts(participant.key) if found.attempt else {}

    @views.get("/")
    def page() -> tuple[str, dict[str, str]]:
        html = render_template("index.html", title=settings.title, modules=modules)
        return html, {"Content-Security-Policy": _POLICY}

    @views.get("/api/study")
    def describe_study() -> dict[str, Any]:
        return script

    @views.get("/api/shapes/<shape>")
    def describe_shape(shape: str) -> dict[str, Any]:
        return mesh(shape) or abort(404)

    @views.get("/clips/<item>.wav")
    def clip(item: str) -> Response:
        path = (design.clips.get(item) or abort(404)).path(folder)
        return _wav(path.open("rb"), "public, max-age=31536000, immutable")

    @views.post("/api/arrival")
    def arrive() -> dict[str, Any]:
        kind, entry = door.arrival(_Visit.model_validate_json(request.data).query)
        return {"kind": kind, "token": door.token_of(kind, entry)}

    @views.put("/api/participant")
    def join() -> dict[str, Any]:
        door.enrol(
            _token(), _Visit.model_validate_json(request.data).query, request.user_agent.string
        )
        return progress()

    @views.post("/api/progress")
    def progress() -> dict[str, Any]:
        participant, query = holder(_token()), _Visit.model_validate_json(request.data).query
        found = standing(participant)
        reply: dict[str, Any] = {
            "observer": pseudonym(participant.kind, participant.id),
            "stage": found.stage,
        }
        if found.attempt is not None:
            steps = layouts(participant, found)
            reply["check"] = vars(CHECKS[found.attempt.check]) | vars(found.attempt)
            reply["steps"] = [{"step": step, "answered": step in found.done} for step in steps]
        elif found.stage == "trials":
            reply["trials"] = [
                {"item": item, "block": design.clips[item].block, "answered": item in found.done}
                for item in participant.order
            ]
        elif found.stage != "questionnaire" and (
            participant.kind == "human" or participant.entry.worker
        ):
            reply["exit"] = door.recruiter.exit(participant.entry, query, found.stage == "finished")
        return reply

    @views.post("/api/answers")
    def save() -> dict[str, Any]:
        participant, trial = holder(_token()), Trial.model_validate_json(request.data)
        recorder.save_trial(participant, trial)
        if participant.order[trial.item] == len(participant.order):
            standing(participant)  # they have finished even if the page is closed now
        return {"saved": trial.item}

    @views.get("/api/checks/<step>.wav")
    def check(step: str) -> Response:
        name, _, rest = step.partition("-")
        if rest == "example" and name in CHECKS:
            layout = EXAMPLE_LAYOUT
        else:
            participant = holder(_token())
            layout = layouts(participant, standing(participant)).get(step) or abort(404)
        return _wav(io.BytesIO(check_sound(name, layout)), "no-store")

    @views.post("/api/checks/<step>")
    def save_check(step: str) -> dict[str, Any]:
        participant, choice = holder(_token()), _Choice.model_validate_json(request.data)
        found = standing(participant)
        steps = layouts(participant, found)
        if step in steps or (step == SKIP_CHECKS and participant.kind != "human"):
            recorder.save_record(participant, step, choice.model_dump())
            if steps.keys() <= found.done | {step}:
                standing(participant)  # a failure is recorded even if the page is closed now
        elif step not in found.done:
            raise InputError("that is not a step of your headphone check")
        return {"saved": step}

    @views.post("/api/questionnaire")
    def save_questionnaire() -> dict[str, Any]:
        participant, replies = holder(_token()), _Replies.model_validate_json(request.data).replies
        for name, reply in replies.items():
            asked = settings.questionnaire.get(name)
            if asked is None or (asked.options and reply not in asked.options):
                raise InputError("that is not a question or an option of the questionnaire")
        recorder.save_record(participant, QUESTIONNAIRE, replies)
        standing(participant)
        return {"saved": QUESTIONNAIRE}

    views.after_request(_compressed)
    views.register_error_handler(HTTPException, lambda e: (jsonify(error=e.description), e.code))
    views.register_error_handler(
        Withdrawn, lambda e: (jsonify(error="You have withdrawn from this study."), 403)
    )
    views.register_error_handler(TurnedAway, lambda e: (jsonify(error=str(e)), 403))
    views.register_error_handler(InputError, lambda e: (jsonify(error=str(e)), 400))
    views.register_error_handler(ValidationError, lambda e: (jsonify(error=_malformed(e)), 400))
    return views


def _compressed(response: Response) -> Response:
    """Text that fills more than a packet. Never a sound, whose size would hint at its answer."""
    large = response.status_code == 200 and (response.content_length or 0) > _PACKET
    if large and response.mimetype != "audio/wav" and request.accept_encodings["gzip"]:
        response.direct_passthrough = False
        response.set_data(gzip.compress(response.get_data(), compresslevel=6))
        response.content_encoding = "gzip"
        response.vary.add("Accept-Encoding")
    return response


def _wav(file: BinaryIO, caching: str) -> Response:
    # Not `send_file`, whose date and tag would show the order in which the classes were rendered.
    # Not bytes either: waitress would keep a copy for as long as the connection stays open.
    headers = {
        "Cache-Control": f"{caching}, no-transform",
        "Content-Length": str(file.seek(0, io.SEEK_END)),
    }
    file.seek(0)
    body = wrap_file(request.environ, file)
    return Response(body, mimetype="audio/wav", headers=headers, direct_passthrough=True)


def _token() -> str:
    """The participant's secret. It takes the place of a cookie, which a frame may not get."""
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    if len(token) not in _TOKEN_LENGTHS:
        abort(401, "send 'Authorization: Bearer TOKEN', with a token of 32 to 128 characters")
    return token


def _malformed(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}"
