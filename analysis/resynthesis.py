"""A sound beside the engine's rendering of what a model heard in it (the paper's Figure 7)."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..model.inference import Inference
from ..model.recording.energy import HOP, from_first_impact, temporal_energy
from ..model.verdict import as_line
from ..stimuli.audio import RATE, at_standard_level, read_clip
from .scene_plot import COLOURS, draw_spectrogram, save_png


def plot_resynthesis(file: Path, result: Inference, path: Path) -> None:
    """Write a PNG. Both sounds start at their first impact."""
    sounds = {"Heard": read_clip(file), "Resynthesised": result.estimate.clip()}
    sounds = {name: at_standard_level(from_first_impact(s)) for name, s in sounds.items()}
    energies = [temporal_energy(samples) for samples in sounds.values()]
    frames = max(int(np.searchsorted(energy.cumsum(), 0.9995)) for energy in energies) + 20

    figure = Figure(figsize=(10, 7), layout="constrained")
    figure.suptitle(f"{file.name}: {as_line(result)}", size=10, wrap=True, parse_math=False)
    waves, spectra, (energy, progress) = figure.subplots(3, 2, height_ratios=(2, 3, 2.5))
    for column, (name, whole) in enumerate(sounds.items()):
        samples, colour, shares = whole[: frames * HOP], COLOURS[column], energies[column][:frames]
        waves[column].plot(np.arange(len(samples)) / RATE, samples, color=colour, lw=0.4)
        waves[column].set(title=name, xlim=(0, len(samples) / RATE), yticks=[])
        draw_spectrogram(spectra[column], samples)
        energy.plot(np.arange(len(shares)) * HOP / RATE, shares, color=colour, label=name)
    energy.set(xlabel="Time (s)", ylabel="Share of the energy")
    energy.legend(frameon=False)
    if len(result.distances) > 1:
        progress.plot(result.distances, color="#666666")
        progress.set(xlabel="Sweep", ylabel="Distance", ylim=(0, None))
        progress.locator_params("x", integer=True)
    else:
        progress.remove()
    save_png(figure, path)
