"""What the browser is told about a study. No test clip is described here."""

import re
from typing import Any

from ..stimuli.bank import solid
from ..stimuli.shapes import SHAPES
from .clips import POSES_PER_SECOND, Clip
from .design import Design
from .study import Settings

_SECONDS_PER_CLIP = 8


def study_script(settings: Settings, design: Design) -> dict[str, Any]:
    return {
        # Keeps apart the browser's records of studies that are served at one address in turn.
        "key": "-".join(clip.item[:4] for clip in design.select("example")),
        "title": settings.title,
        "consent": re.split(r"\n\s*\n", settings.consent.strip()),
        "minutes": 2 + round(len(design.clips) * _SECONDS_PER_CLIP / 60),
        "volume": [clip.item for clip in design.select("volume")],
        "blocks": [_block(name, design) for name in design.blocks],
    }


def shape_mesh(design: Design, shape: str) -> dict[str, Any] | None:
    """A shape for drawing, at unit size about its centre of mass."""
    if shape in SHAPES:
        vertices, faces = SHAPES[shape].geometry().mesh()
        return {"vertices": (vertices - solid(shape).centre).round(4).tolist(), "faces": faces}
    for clip in design.select("example"):
        if clip.drop.shape == shape:
            own = solid(*clip.drop.body)
            return {"vertices": own.vertices.round(4).tolist(), "faces": own.triangles.tolist()}
    return None


def _block(name: str, design: Design) -> dict[str, Any]:
    block = design.blocks[name]
    return {
        "name": name,
        "title": block.title,
        "instructions": block.instructions,
        "tasks": [
            {
                "name": task.name,
                "label": task.label,
                "question": task.question,
                "options": task.options,
                "explanation": task.explanation,
                "pictures": task.pictures,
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
