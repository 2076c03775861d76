"""VGGish with the paper's head. Needs the `torch` extra."""

import pickle
from pathlib import Path

import torch
from torch import nn

from ...stimuli.box.shake import BALL_MATERIALS
from ...stimuli.errors import InputError

_STAGES = ((64,), (128,), (256, 256), (512, 512))  # channels; each stage ends in a max-pool


class VGGish(nn.Module):
    """Its layers are named as in the published PyTorch weights, `features` and `embeddings`."""

    def __init__(self) -> None:
        super().__init__()
        self.features, before = nn.Sequential(), 1
        for stage in _STAGES:
            for channels in stage:
                self.features.extend([nn.Conv2d(before, channels, 3, padding=1), nn.ReLU(True)])
                before = channels
            self.features.append(nn.MaxPool2d(2))
        self.embeddings = nn.Sequential()
        for widths in ((before * 6 * 4, 4096), (4096, 4096), (4096, 128)):
            self.embeddings.extend([nn.Linear(*widths), nn.ReLU()])
        self.head = nn.Sequential(
            nn.Linear(128, 100), nn.ReLU(), nn.Linear(100, len(BALL_MATERIALS))
        )

    def embed(self, patches: torch.Tensor) -> torch.Tensor:
        """[patches, 96, 64] to [patches, 128]. The weights came from TensorFlow: channels last."""
        images = patches[:, None].contiguous(memory_format=torch.channels_last)
        return self.embeddings(self.features(images).permute(0, 2, 3, 1).flatten(1))

    def forward(self, clips: torch.Tensor) -> torch.Tensor:
        """Each material's logit, from the mean embedding of [clips, patches, 96, 64]."""
        return self.head(self.embed(clips.flatten(0, 1)).unflatten(0, clips.shape[:2]).mean(dim=1))


def initial_network(published: Path | None) -> VGGish:
    """With the published weights under a new head, or else with random ones throughout."""
    network = VGGish()
    for layer in network.modules():
        # With PyTorch's own scale the signal fades over eleven layers, and learning is slow.
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    if published is not None:
        try:
            given = torch.load(
                published, "cpu", weights_only=True
            )  # this runs no code of the file's
            network.load_state_dict(given | network.head.state_dict(prefix="head."))
        except (pickle.UnpicklingError, RuntimeError, EOFError, TypeError, LookupError):
            raise InputError(
                f"{published} does not hold VGGish's weights as plain tensors named features.* and "
                "embeddings.*; give torchvggish's vggish-10086976.pth"
            ) from None
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
