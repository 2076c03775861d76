"""One drop as a picture: its trajectory, impacts, waveform and spectrogram."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from ..stimuli.audio import RATE
from ..stimuli.drop import DURATION, Drop
from ..stimuli.fall import fall, trajectory
from ..stimuli.files import replacing

_WINDOW, _HOP = 1024, 128
_BLUE = "#0072B2"


def plot_drop(drop: Drop, samples: np.ndarray, path: Path) -> None:
    """Write a PNG of `drop` and its clip."""
    figure = Figure(figsize=(8, 7.5), layout="constrained")
    motion, hits, wave, spectrum = figure.subplots(4, sharex=True, height_ratios=(2, 1.3, 2, 4))
    figure.suptitle(
        f"{drop.shape}, {drop.size:g} m across, {drop.setting} setting", parse_math=False
    )

    positions = trajectory(drop).positions
    times = np.linspace(0, DURATION, len(positions))
    motion.plot(times, positions[:, 2], color=_BLUE, label="height of the centre")
    travelled = np.hypot(positions[:, 0], positions[:, 1])
    motion.plot(times, travelled, color="#999999", ls="--", label="distance sideways")
    motion.set(ylabel="Trajectory (m)", ylim=(0, None))
    motion.legend(frameon=False, fontsize=9, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.95))

    impacts = fall(drop)
    hits.vlines(impacts.times, 0, np.linalg.norm(impacts.impulses, axis=1), color="#D55E00")
    hits.set(ylabel="Impulse per\nmass (m/s)", ylim=(0, None))

    wave.plot(np.arange(len(samples)) / RATE, samples, color=_BLUE, lw=0.4)
    wave.set(ylabel="Waveform")

    frames = sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP]
    magnitudes = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))).T
    levels = 20 * np.log10(magnitudes / magnitudes.max() + 1e-6)
    extent = (0, DURATION, 0, RATE / 2000)
    image = spectrum.imshow(levels, "magma", aspect="auto", origin="lower", extent=extent, vmin=-80)
    spectrum.set(xlabel="Time (s)", ylabel="Frequency (kHz)")
    figure.colorbar(image, label="dB")
    with replacing(path) as partial:
        figure.savefig(partial, format="png", dpi=110)
