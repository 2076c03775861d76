"""Training the box's network on single balls, by the paper's recipe."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

from ...stimuli.box.shake import BALL_MATERIALS, Conditions, Shake
from ...stimuli.errors import InputError, require_extra
from ...stimuli.files import cache_folder, file_digest, replacing
from ...stimuli.parallel import Progress, silent
from ..weights import write_weights
from .log_mel import log_mel_patches
from .network import WEIGHTS, usual_file
from .pool import as_served, conditions_digest, simulated

PUBLISHED = "https://github.com/harritaylor/torchvggish/releases/download/v0.1/vggish-10086976.pth"

_BATCH, _LEARNING_RATE = 20, 1e-4
_MOST_CLIPS = 20_000  # their patches fill 1.5 GB


class Trained(NamedTuple):
    file: Path
    start: str  # what the weights were before training, in words


def train_network(
    conditions: Conditions,
    folder: Path | str | None = None,
    pretrained: Path | str | None = PUBLISHED,
    clips: int = 400,
    passes: int = 4,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Trained:
    """Train in `folder`, by default where the models look. Running it again resumes.

    `pretrained` is a file of VGGish's weights, or their address. Without it, or if the address
    cannot be reached, the network starts from scratch.
    """
    materials = len(BALL_MATERIALS)
    if clips % materials or not 0 < clips <= _MOST_CLIPS:
        raise InputError(
            f"clips must be a multiple of {materials} up to {_MOST_CLIPS}, not {clips}"
        )
    require_extra("torch", "training")
    import torch

    from ..training import fit, shuffled
    from .vggish import initial_network

    published = Path(pretrained) if pretrained else None
    if isinstance(pretrained, str) and "://" in pretrained:
        published = _downloaded(pretrained, progress)
    start = (
        f"from the published weights {file_digest(str(published))}" if published else "from scratch"
    )
    torch.manual_seed(seed)
    torch.set_num_threads(jobs or torch.get_num_threads())
    network = initial_network(published)
    patches = simulated(conditions, 1, clips // materials, _patches, jobs, progress)
    inputs, targets = np.concatenate(patches), np.eye(materials).repeat(clips // materials, axis=0)

    def batches(first: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return ((inputs[batch], targets[batch]) for batch in shuffled(clips, _BATCH, seed, first))

    file = Path(folder, WEIGHTS) if folder else usual_file(conditions)
    file.parent.mkdir(parents=True, exist_ok=True)
    recipe = f"{clips} clips of {conditions_digest(conditions)}, seed {seed}, {start}"
    adam = torch.optim.Adam(network.parameters(), _LEARNING_RATE, fused=True)
    loss, steps = torch.nn.functional.binary_cross_entropy_with_logits, passes * -(-clips // _BATCH)
    checkpoint = file.with_suffix(".checkpoint")
    work = "Fine-tuning" if published else "Training from scratch"
    run = batches, steps, checkpoint, recipe
    fit(network, adam, loss, *run, progress=lambda _, done, total: progress(work, done, total))
    arrays = {name: value.contiguous().numpy() for name, value in network.state_dict().items()}
    write_weights(file, arrays, {"model": "network", "start": start, "recipe": recipe})
    checkpoint.unlink()  # it is three times as large as the weights
    if pretrained and not published:
        start += ", as the published weights could not be downloaded"
    return Trained(file, start)


def _patches(shake: Shake) -> np.ndarray:
    return log_mel_patches(as_served(shake.clip()))


def _downloaded(address: str, progress: Progress) -> Path | None:
    """The file's name ends in the start of its SHA-256, as is usual for PyTorch."""
    file = cache_folder() / "networks" / address.rpartition("/")[2]
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with (
                httpx.stream("GET", address, follow_redirects=True, timeout=15) as reply,
                replacing(file) as partial,
            ):
                total = int(reply.raise_for_status().headers.get("Content-Length", 0))
                with partial.open("wb") as opened:
                    for chunk in reply.iter_bytes():
                        opened.write(chunk)
                        progress("Downloading VGGish", reply.num_bytes_downloaded, total)
                if not file_digest(str(partial)).startswith(file.stem.rpartition("-")[2]):
                    raise InputError(f"{address} gave another file than expected; try again")
        except httpx.HTTPError:
            return None
    return file
