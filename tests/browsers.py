"""What the tests in Chromium and in Firefox share."""

from base64 import b64decode
from pathlib import Path

import numpy as np
import soundfile
from conftest import edit

WATCH_AUDIO = Path(__file__).with_name("watch_audio.js").read_text(encoding="utf-8")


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
