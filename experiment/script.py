"""What the browser is told about a study. No test clip is described here."""

from typing import Any

from markdown_it import MarkdownIt

from ..stimuli.bank import solid
from ..stimuli.drop import Drop
from ..stimuli.shapes import SHAPES
from .clips import POSES_PER_SECOND, Clip
from .design import Design
from .study import Study

LONGEST_TEXT = 2000  # characters of a typed reply


def study_script(study: Study, design: Design) -> dict[str, Any]:
    settings = study.settings
    return {
        # Keeps apart the browser's records of studies that are served at one address in turn.
        "key": "-".join(clip.item[:4] for clip in design.select("example")),
        "consent": _html(settings.consent),
        "minutes": study.minutes(),
        "volume": [clip.item for clip in design.select("volume")],
        "beeps": design.has_catch_trials,
        "blocks": [_block(name, design) for name in design.blocks],
        "questionnaire": [
            {"name": name, "longest": LONGEST_TEXT} | asked.model_dump()
            for name, asked in settings.questionnaire.items()
        ],
    }


def shape_mesh(design: Design, shape: str) -> dict[str, Any] | None:
    """A shape for drawing, at unit size about its centre of mass."""
    if shape in SHAPES:
        vertices, faces = SHAPES[shape].geometry().mesh()
        return {"vertices": (vertices - solid(shape).centre).round(4).tolist(), "faces": faces}
    for clip in design.select("example"):
        if isinstance(clip.stimulus, Drop) and clip.drop.shape == shape:
            own = solid(*clip.drop.body)
            return {"vertices": own.vertices.round(4).tolist(), "faces": own.triangles.tolist()}
    return None


def _html(markdown: str) -> str:
    """This preset shows any HTML in the text as text, and refuses script links."""
    return MarkdownIt("js-default").render(markdown)


def _block(name: str, design: Design) -> dict[str, Any]:
    block = design.blocks[name]
    return {
        "name": name,
        "title": block.title,
        "instructions": _html(block.instructions),
        "tasks": [
            {
                "name": task.name,
                "label": task.label,
                "question": task.question,
                "options": task.options,
                "explanation": task.explanation,
                "pictures": task.pictures,
                "picks": task.picks,
                "choices": task.choices,
            }
            for task in block.tasks
        ],
        "examples": [
            _example(design, clip, block.shows) for clip in design.select("example", name)
        ],
        "anchors": block.anchors,
    }


def _example(design: Design, clip: Clip, shows: str | None) -> dict[str, Any]:
    example: dict[str, Any] = {"item": clip.item, "truths": clip.truths}
    if shows is not None:
        example["shape"] = clip.drop.shape
    if shows == "fall":
        example["fall"] = {
            "size": clip.drop.size,
            "marks": [round(design.prior.heights.at(share), 4) for share in (0, 0.5, 1)],
            "rate": POSES_PER_SECOND,
            "poses": clip.poses,
        }
    return example
