"""One drop as a picture: its trajectory, impacts, waveform and spectrogram."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.lib.stride_tricks import sliding_window_view

from ..stimuli.audio import RATE
from ..stimuli.drop import DURATION, Drop
from ..stimuli.fall import fall, trajectory
from ..stimuli.files import replacing

_WINDOW, _HOP = 1024, 128
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")  # Okabe and Ito's


def plot_drop(drop: Drop, samples: np.ndarray, path: Path) -> None:
    """Write a PNG of `drop` and its clip."""
    figure = Figure(figsize=(8, 7.5), layout="constrained")
    motion, hits, wave, spectrum = figure.subplots(4, sharex=True, height_ratios=(2, 1.3, 2, 4))
    figure.suptitle(
        f"{drop.shape}, {drop.size:g} m across, {drop.setting} setting", parse_math=False
    )

    positions = trajectory(drop).positions
    times = np.linspace(0, DURATION, len(positions))
    motion.plot(times, positions[:, 2], color=COLOURS[0], label="height of the centre")
    travelled = np.hypot(positions[:, 0], positions[:, 1])
    motion.plot(times, travelled, color="#999999", ls="--", label="distance sideways")
    motion.set(ylabel="Trajectory (m)", ylim=(0, None))
    motion.legend(frameon=False, fontsize=9, ncols=2, loc="lower right", bbox_to_anchor=(1, 0.95))

    impacts = fall(drop)
    hits.vlines(impacts.times, 0, np.linalg.norm(impacts.impulses, axis=1), color=COLOURS[1])
    hits.set(ylabel="Impulse per\nmass (m/s)", ylim=(0, None))

    wave.plot(np.arange(len(samples)) / RATE, samples, color=COLOURS[0], lw=0.4)
    wave.set(ylabel="Waveform")

    figure.colorbar(draw_spectrogram(spectrum, samples), label="dB")
    save_png(figure, path)


def draw_spectrogram(axes: Axes, samples: np.ndarray) -> AxesImage:
    frames = sliding_window_view(np.pad(samples, _WINDOW // 2), _WINDOW)[::_HOP]
    magnitudes = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))).T
    levels = 20 * np.log10(magnitudes / magnitudes.max() + 1e-6)
    extent = (0, len(samples) / RATE, 0, RATE / 2000)
    axes.set(xlabel="Time (s)", ylabel="Frequency (kHz)")
    return axes.imshow(levels, "magma", aspect="auto", origin="lower", extent=extent, vmin=-80)


def save_png(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, format="png", dpi=110)
