"""The report's page, with its figures and sounds inside it."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import soundfile

from ..stimuli.audio import RATE, as_16_bits
from . import confusion_figure, figures, frames
from .hearing import read_audio
from .scores import AGREEMENTS


def render_page(
    summary: dict[str, Any],
    charts: list[figures.Chart],
    files: dict[str, bytes],
    audio: Mapping[str, Path],
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "image": lambda chart: _address("image/svg+xml", files[f"figures/{chart.name}.svg"]),
        "sound": lambda item: _address("audio/flac", _flac(audio[item])),
        "item_of": lambda key, mapping: mapping.get(key),
        "short_names": confusion_figure.short_names,
        "initials_key": confusion_figure.initials_key,
    }
    environment.globals |= {
        "frames": frames,
        "NAMES": figures.NAMES,
        "AGREEMENTS": AGREEMENTS,
    }
    return environment.get_template("report.html").render(
        summary, summary=summary, charts=charts, audio=audio
    )


def _address(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _flac(file: Path) -> bytes:
    """Of a study's clip, these are exactly the samples that participants were served."""
    samples = as_16_bits(read_audio(file))
    soundfile.write(encoded := io.BytesIO(), samples, RATE, format="FLAC")
    return encoded.getvalue()
