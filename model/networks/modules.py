"""The two networks as PyTorch modules."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ..weights import read_weights
from . import spectral

# Channels, kernel and max-pool of each layer (Aytar et al. 2016). Three seconds leave five frames
# after the seventh, too few for the eighth, whose place the fully connected layer takes.
_LAYERS = (
    (16, 64, 8),
    (32, 32, 8),
    (64, 16, 1),
    (128, 8, 1),
    (256, 4, 4),
    (512, 4, 1),
    (1024, 4, 1),
)


class SoundNet(nn.Module):
    """SoundNet-8 on raw samples [clips, samples], as in the paper's Figure 3."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before = 1
        for channels, kernel, pool in _LAYERS:
            convolution = nn.Conv1d(before, channels, kernel, stride=2, padding=kernel // 2)
            # Pooling before the ReLU gives the same values for less work.
            layers += [convolution, nn.BatchNorm1d(channels), nn.MaxPool1d(pool), nn.ReLU()]
            before = channels
        self.layers, self.head = nn.Sequential(*layers), nn.Linear(before, outputs)

    def hidden(self, samples: torch.Tensor) -> torch.Tensor:
        """The 1,024 features, pooled over time."""
        return self.layers(samples[:, None]).mean(dim=2)

    def forward(self, samples: torch.Tensor) -> torch.Tensor:
        return self.head(self.hidden(samples))


class Perceptron(nn.Module):
    """Layers of these `widths`, with the inputs standardised on `features` [clips, features]."""

    def __init__(self, widths: tuple[int, ...], features: np.ndarray) -> None:
        super().__init__()
        sample = torch.from_numpy(features[:10_000]).float()
        self.register_buffer("mean", sample.mean(dim=0))
        self.register_buffer("scale", 1 / (sample.std(dim=0, correction=0) + 0.05))
        for layer, sizes in enumerate(pairwise((sample.shape[1], *widths))):
            linear = nn.Linear(*sizes)
            self.register_parameter(f"weight{layer}", nn.Parameter(linear.weight))
            self.register_parameter(f"bias{layer}", linear.bias)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return spectral.forward(self.state_dict(keep_vars=True), features)


@torch.inference_mode()
def run_soundnet(file: Path, clip: np.ndarray, hidden: bool) -> np.ndarray:
    """The outputs for one clip, or the last `hidden` layer."""
    arrays = read_weights(file)[0]
    with torch.device("meta"):
        network = SoundNet(len(arrays["head.bias"])).eval()
    network.load_state_dict({k: torch.from_numpy(v) for k, v in arrays.items()}, assign=True)
    return (network.hidden if hidden else network)(torch.from_numpy(clip)[None])[0].numpy()
