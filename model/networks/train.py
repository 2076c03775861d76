"""Training the paper's three models on either network, and the ear for recordings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...stimuli.errors import InputError, require_extra, unknown
from ...stimuli.parallel import Progress, silent
from ..metropolis import check_sweeps
from ..weights import write_weights
from .examples import examples, training_clips
from .outputs import MATERIAL, MODULUS, SCALED, SHAPE, YES_OR_NO

if TYPE_CHECKING:
    from torch import Tensor

NETWORKS = ("spectral", "soundnet")
MOST_CLIPS = 2_000_000  # their features fill 6 GB


@dataclass(frozen=True)
class Recipe:
    source: str  # of the examples
    labels: str
    clips: int
    passes: int
    widths: tuple[int, ...] = (768, 384, 384)  # of the compact network's hidden layers


# These made the weights that ship.
RECIPES = {
    "fully-supervised": Recipe("truth", "full", 200_000, 24),
    "weakly-supervised": Recipe("truth", "coarse", 100_000, 12),
    "self-supervised": Recipe("10", "full", 1600, 30),
    "recording": Recipe("everyday", "material", 30_000, 20, (192, 96)),
}


def train(
    model: str,
    folder: Path | str,
    network: str = "spectral",
    clips: int | None = None,
    passes: int | None = None,
    sweeps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Path:
    """Train a model in `folder` and return its file of weights. Running it again resumes."""
    if model not in RECIPES:
        raise unknown("trained model", model, RECIPES)
    if network not in NETWORKS:
        raise unknown("network", network, NETWORKS)
    usual = replace(RECIPES[model], passes=1) if network == "soundnet" else RECIPES[model]
    if sweeps is not None and not usual.source.isdigit():
        raise InputError("only self-supervised gets its labels from sweeps; leave them out")
    if network == "soundnet" and usual.source == "everyday":
        raise InputError("recording has only the compact network; leave out --network")
    check_sweeps(sweeps or 1)
    given: dict[str, Any] = {"clips": clips, "passes": passes, "source": sweeps and str(sweeps)}
    recipe = replace(usual, **{name: value for name, value in given.items() if value})
    if not 2 <= recipe.clips <= MOST_CLIPS:
        raise InputError(f"clips must be between 2 and {MOST_CLIPS}, not {recipe.clips}")
    require_extra("torch", "training")
    import torch

    from ..training import fit, shuffled
    from .modules import Perceptron, SoundNet

    kept = examples(Path(folder, "examples"), recipe.source, recipe.clips, seed, jobs, progress)
    features, targets = kept["features"], kept[recipe.labels]
    paper = network == "soundnet"
    size = 16 if paper else min(256, max(recipe.clips // 25, 16))
    steps = recipe.passes * -(-recipe.clips // size)

    def batches(first: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for batch in shuffled(recipe.clips, size, seed, first):
            if paper:  # samples are too large to keep, and quick to render again
                yield np.array([next(training_clips(seed, i))[1] for i in batch]), targets[batch]
            else:
                yield features[batch], targets[batch]

    torch.manual_seed(seed)
    torch.set_num_threads(jobs or torch.get_num_threads())
    file = Path(folder, f"{model}{'-soundnet' if paper else ''}.safetensors")
    command = f"clonk train {model} --network {network} --clips {recipe.clips}"
    command += f" --passes {recipe.passes} --seed {seed}"
    command += f" --sweeps {recipe.source}" if recipe.source.isdigit() else ""
    run = batches, steps, file.with_suffix(".checkpoint"), command
    module: torch.nn.Module
    if paper:
        module = SoundNet(targets.shape[1])
        descent = torch.optim.SGD(module.parameters(), lr=0.001, momentum=0.9)
        fit(module, descent, _squared_error, *run, progress=progress)
    else:
        module = Perceptron((*recipe.widths, targets.shape[1]), features)
        adam = torch.optim.AdamW(module.parameters(), weight_decay=0.05, fused=True)
        loss = {"full": _full_loss, "coarse": _coarse_loss}.get(recipe.labels, _cross_entropy)
        fit(
            module,
            adam,
            loss,
            *run,
            lambda step: 0.002 * min(20 * (step + 1) / steps, 1 - step / steps),
            progress,
        )
    precision = np.float32 if paper else np.float16
    arrays = {name: value.numpy().astype(precision) for name, value in module.state_dict().items()}
    write_weights(file, arrays, {"model": model, "network": network, "command": command})
    return file


def _squared_error(outputs: "Tensor", targets: "Tensor") -> "Tensor":
    return ((outputs - targets) ** 2).mean()


def _cross_entropy(logits: "Tensor", targets: "Tensor") -> "Tensor":
    return -(targets * logits.log_softmax(dim=1)).sum(dim=1).mean()


def _full_loss(outputs: "Tensor", targets: "Tensor") -> "Tensor":
    classes = [_cross_entropy(outputs[:, part], targets[:, part]) for part in (SHAPE, MODULUS)]
    return classes[0] + classes[1] + 4 * _squared_error(outputs[:, SCALED], targets[:, SCALED])


def _coarse_loss(outputs: "Tensor", targets: "Tensor") -> "Tensor":
    from torch.nn.functional import binary_cross_entropy_with_logits

    answers = binary_cross_entropy_with_logits(outputs[:, YES_OR_NO], targets[:, YES_OR_NO])
    return 4 * answers + _cross_entropy(outputs[:, MATERIAL], targets[:, MATERIAL])
