"""The paper's network: it learns single balls, and names the likeliest materials of several."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...stimuli.box.shake import BALL_MATERIALS, Conditions, Shake, ShakePrior
from ...stimuli.errors import InputError, require_extra
from ...stimuli.files import cache_folder, file_digest
from ..inference import Inference
from ..weights import read_weights, weights_of
from .log_mel import log_mel_patches
from .pool import as_served, conditions_digest

if TYPE_CHECKING:
    from .vggish import VGGish

WEIGHTS = "box-network.safetensors"


def usual_file(conditions: Conditions) -> Path:
    """Where a network is trained, and looked for, unless another place is given."""
    return cache_folder() / "networks" / conditions_digest(conditions) / WEIGHTS


def known_count(prior: ShakePrior) -> int:
    if prior.balls is None:
        raise InputError("the paper's models cannot count the balls; give --balls, or use tally")
    return prior.balls


@dataclass(frozen=True, repr=False)
class Network:
    """It names no material twice, until it has run out of them."""

    weights: Path | None = None
    prior: ShakePrior = field(default_factory=ShakePrior)

    def __post_init__(self) -> None:
        require_extra("torch", "the box's network")
        if self.weights is None and not self.file.exists():
            raise InputError(
                "the box's network is too large to ship and is not trained yet; run "
                f"`clonk train network {self.prior.options()}`, or give --weights"
            )
        weights_of("network", self.file)

    def __repr__(self) -> str:
        return f"Network(weights {file_digest(str(self.file))})"

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Shake]:
        import torch

        balls, network = known_count(self.prior), _loaded(self.file, self.file.stat().st_mtime_ns)
        with torch.inference_mode():
            [logits] = network(torch.from_numpy(log_mel_patches(as_served(samples)))[None])
        likeliest = [BALL_MATERIALS[index] for index in logits.argsort(descending=True)]
        return Inference((self.prior.shake(tuple(islice(cycle(likeliest), balls))),))

    @property
    def file(self) -> Path:
        return Path(self.weights or usual_file(self.prior))


@lru_cache(maxsize=1)
def _loaded(file: Path, modified: int) -> "VGGish":
    import torch

    from .vggish import VGGish

    with torch.device("meta"):
        network = VGGish()
    tensors = {name: torch.from_numpy(array) for name, array in read_weights(file)[0].items()}
    try:
        network.load_state_dict(tensors, assign=True)
    except RuntimeError:
        raise InputError(
            f"{file} is not the box's network; `clonk train network` writes one"
        ) from None
    return network.eval()
