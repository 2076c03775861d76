"""Clips as samples and as files."""

import io
import wave
from pathlib import Path

import numpy as np

from .errors import InputError
from .files import replacing

RATE = 44_100  # Hz
PEAK = 0.5  # of full scale; the rest is room for the overshoot of a browser's resampler
LONGEST_FILE = 60  # s
AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")


def at_standard_level(samples: np.ndarray) -> np.ndarray:
    """The level rule: every clip peaks at `PEAK`, whatever fell and from where."""
    peak = max(samples.max(), -samples.min())
    return samples * np.float32(PEAK / peak) if peak > 0 else samples


def as_16_bits(samples: np.ndarray) -> np.ndarray:
    return np.rint(samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)


def wav_bytes(samples: np.ndarray) -> bytes:
    """16-bit PCM. Its size depends on the duration alone; FLAC's would give the damping away."""
    file, channels = io.BytesIO(), samples.shape[1] if samples.ndim > 1 else 1
    with wave.open(file, "wb") as encoder:
        encoder.setparams((channels, 2, RATE, len(samples), "NONE", ""))
        encoder.writeframes(as_16_bits(samples).data)
    return file.getvalue()


def check_clip_path(path: Path) -> None:
    """Refuse a path before any long work is done for it."""
    if path.suffix.lower() != ".wav":
        raise InputError(f"{path}: clips are WAV files; end the name in .wav")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}; create it first")


def write_clip(path: Path | str, samples: np.ndarray) -> None:
    check_clip_path(path := Path(path))
    if samples.dtype.kind != "f" or not np.abs(samples).max(initial=0) <= 1:
        raise InputError("samples must be floating-point numbers between -1 and 1")
    with replacing(path) as partial:
        partial.write_bytes(wav_bytes(samples))


def read_clip(path: Path | str) -> np.ndarray:
    """Any audio file as mono float32 at `RATE`."""
    import soundfile
    import soxr

    try:
        with Path(path).open("rb") as file, soundfile.SoundFile(file) as sound:
            rate = sound.samplerate
            if sound.frames > LONGEST_FILE * rate:
                raise InputError(f"longer than {LONGEST_FILE} s; cut it to one drop")
            samples = sound.read(dtype="float32", always_2d=True).mean(axis=1)
    except soundfile.LibsndfileError:
        raise InputError("not an audio file; give WAV, FLAC, OGG or MP3") from None
    if not np.isfinite(samples).all():
        raise InputError("some samples are not numbers")
    if rate == RATE or not len(samples):
        return samples
    # To a resampler, a constant offset starts with a click.
    return soxr.resample(samples - samples.mean(), rate, RATE) + samples.mean()
