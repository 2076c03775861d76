"""Figures 4 and 5 of the paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..model.features import band_powers
from ..model.inference import Inference
from ..stimuli.audio import RATE, read_clip
from ..stimuli.drop import Drop
from ..stimuli.prior import TABLE_2
from .scene_plot import COLOURS, save_png

_SHOWN = ("alpha", "restitution", "specific_modulus")  # as in the paper, from left to right
_BANDS = np.geomspace(130, 20_000, 500)  # edges, Hz


def draw_convergence(
    chains: Mapping[str, Sequence[Inference]], truths: Sequence[Drop], path: Path
) -> None:
    """Mean likelihood and accuracy against sweeps, each with a band of one standard error."""
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    likelihood, accuracy = figure.subplots(1, 2)
    for (name, results), colour in zip(chains.items(), COLOURS * len(chains), strict=False):
        right = [
            [state.shape == true.shape for state in result.states]
            for result, true in zip(results, truths, strict=False)
        ]
        curves = np.exp(-np.array([result.distances for result in results])), np.array(right)
        for axes, values in zip((likelihood, accuracy), curves, strict=True):
            mean, error = values.mean(axis=0), values.std(axis=0) / np.sqrt(len(values))
            axes.plot(mean, color=colour, label=name if axes is accuracy else None)
            axes.fill_between(
                range(len(mean)), mean - error, mean + error, color=colour, alpha=0.2, lw=0
            )
            axes.margins(x=0)
    likelihood.set(xlabel="Sweep", ylabel="Mean exp(−distance)")
    accuracy.set(xlabel="Sweep", ylabel="Shapes right", ylim=(0, 1))
    accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    save_png(figure, path)


def draw_activations(
    networks: Mapping[str, Any], files: Sequence[Path], truths: Sequence[Drop], path: Path
) -> None:
    """The two clips that most activate a unit of the last hidden layer.

    The paper chose its units by eye. Here each is the one that best follows a latent.
    """
    figure = Figure(figsize=(12, 3.3 * len(networks)), layout="constrained")
    panels = figure.subfigures(len(networks), len(_SHOWN), squeeze=False)
    for (name, network), row in zip(networks.items(), panels, strict=True):
        activations = np.array([network.hidden(read_clip(file)) for file in files])
        scaled = (activations - activations.mean(axis=0)) / (activations.std(axis=0) + 1e-6)
        for latent, panel in zip(_SHOWN, row, strict=True):
            values = np.array([getattr(true, latent) for true in truths])
            ranks = np.log(values) if latent in TABLE_2 and TABLE_2[latent].log else values
            following = (ranks - ranks.mean()) @ scaled / (len(ranks) * ranks.std() + 1e-30)
            unit = np.abs(following).argmax()
            label = latent.replace("_", " ")
            panel.suptitle(f"{name}, unit {unit}\nr = {following[unit]:.2f} with {label}", size=10)
            best = np.argsort(-activations[:, unit])[:2]
            for index, (wave, spectrum) in zip(
                best, panel.subplots(2, 2, sharex="col"), strict=True
            ):
                clip = read_clip(files[index])
                wave.plot(np.arange(len(clip)) / RATE, clip, color=COLOURS[0], lw=0.4)
                wave.set_title(
                    f"{truths[index].shape}, {label} {values[index]:.2g}", size=8, loc="left"
                )
                powers = band_powers(clip, _BANDS)
                levels = 10 * np.log10(powers / powers.max() + 1e-9)
                spectrum.semilogx(_BANDS[1:], levels, color=COLOURS[1], lw=0.7)
                spectrum.set(ylim=(-70, 3), ylabel="dB")
                wave.set_yticks([])
            wave.set_xlabel("Time (s)")
            spectrum.set_xlabel("Frequency (Hz)")
    save_png(figure, path)
