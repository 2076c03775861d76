"""What the tests in Chromium and in Firefox share."""

from base64 import b64decode
from pathlib import Path

import numpy as np
import soundfile
from conftest import edit, sql

WATCH_AUDIO = Path(__file__).with_name("watch_audio.js").read_text(encoding="utf-8")
KEYS = {"Shape": "145", "Material": "4", "Height": "2"}  # typed on each trial of a block


def assert_keys_were_stored(study):
    assert sql(study, "SELECT task, response, count(*) FROM answers GROUP BY 1, 2") == [
        ("height", "high", 2),
        ("material", "wood", 2),
        ("shape-curved", "no", 2),
        ("shape-edge", "yes", 2),
        ("shape-pointy", "yes", 2),
    ]


def samples(channels):
    """What `lastSound()` gave in the page, as (frame, channel)."""
    return np.array([np.frombuffer(b64decode(channel), np.float32) for channel in channels]).T


def is_clip(sound, study, item):
    stored, _ = soundfile.read(study / "clips" / f"{item}.wav", always_2d=True)
    return sound.shape == stored.shape and np.abs(sound - stored).max() < 2**-15


def add_questionnaire(study):
    questions = '[questionnaire.ears]\nquestion = "Both?"\noptions = ["No", "Yes"]\n'
    questions += '[questionnaire.more]\nquestion = "More?"\n'
    edit(study, "[recruit]", f"{questions}[recruit]")
