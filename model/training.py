"""The training loop of every network. It checkpoints, resumes, and uses a GPU if there is one."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from ..stimuli.errors import InputError
from ..stimuli.files import replacing
from ..stimuli.parallel import Progress, silent

Batches = Callable[[int], Iterator[tuple[np.ndarray, np.ndarray]]]
"""Inputs and targets from a given step on. Each step has the same batch in every run."""

_CHECKPOINT_EVERY = 20  # s


def fit(
    network: torch.nn.Module,
    optimiser: torch.optim.Optimizer,
    loss: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    batches: Batches,
    steps: int,
    checkpoint: Path,
    recipe: str,
    rate: Callable[[int], float] | None = None,
    progress: Progress = silent,
) -> None:
    """Train `network` in place up to `steps`, and leave it on the CPU.

    `recipe` describes the run, so that another run's checkpoint is never taken up. `rate` gives
    the learning rate at a step.
    """
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    network.to(device).train()
    done = 0
    if checkpoint.exists():
        kept = torch.load(checkpoint, device, weights_only=True)
        if kept["recipe"] != recipe:
            raise InputError(
                f"{checkpoint} is of another run ({kept['recipe']}); remove it or use a new folder"
            )
        network.load_state_dict(kept["network"])
        optimiser.load_state_dict(kept["optimiser"])
        done = kept["done"]

    saved_at = time.monotonic()
    for step, (inputs, targets) in zip(range(done, steps), batches(done), strict=False):
        if rate is not None:
            for group in optimiser.param_groups:
                group["lr"] = rate(step)
        optimiser.zero_grad()
        given, wanted = (torch.from_numpy(a).to(device, torch.float32) for a in (inputs, targets))
        loss(network(given), wanted).backward()
        optimiser.step()
        if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with replacing(checkpoint) as partial:
                torch.save(state | {"recipe": recipe, "done": step + 1}, partial)
            saved_at = time.monotonic()
        progress("Training", step + 1, steps)
    network.cpu().eval()


def shuffled(count: int, size: int, seed: int, first: int) -> Iterator[np.ndarray]:
    """Indices of batch after batch from the `first` on, in a new order for each pass."""
    per_pass = -(-count // size)
    while True:
        order = np.random.default_rng([seed, first // per_pass]).permutation(count)
        yield from np.array_split(order, per_pass)[first % per_pass :]
        first += per_pass - first % per_pass
