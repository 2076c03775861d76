"""What the browser is told about a study. No test clip is described here."""

import re
from typing import Any

from ..stimuli.bank import solid
from ..stimuli.shapes import SHAPES
from .blocks import BLOCKS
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


def shape_mesh(shape: str) -> dict[str, Any]:
    """A primitive for drawing, at unit size about its centre of mass."""
    vertices, faces = SHAPES[shape].geometry().mesh()
    return {"vertices": (vertices - solid(shape).centre).round(4).tolist(), "faces": faces}


def _block(name: str, design: Design) -> dict[str, Any]:
    block = BLOCKS[name]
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
        "examples": [_example(clip, block.shows) for clip in design.select("example", name)],
        "anchors": block.anchors,
    }


def _example(clip: Clip, shows: str | None) -> dict[str, Any]:
    example: dict[str, Any] = {"item": clip.item, "truths": clip.truths}
    if shows is not None:
        example["shape"] = clip.drop.shape
    if shows == "fall":
        example["fall"] = {"size": clip.drop.size, "rate": POSES_PER_SECOND, "poses": clip.poses}
    return example
