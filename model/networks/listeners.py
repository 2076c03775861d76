"""The paper's three trained models (Zhang et al. 2017, section 4.1)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.special import expit, softmax

from ...stimuli.audio import at_standard_level
from ...stimuli.drop import Drop
from ...stimuli.errors import InputError, require_extra
from ...stimuli.files import file_digest
from ...stimuli.prior import MODULI, PAPER, Prior
from ...stimuli.shapes import SHAPES
from ..doubt import checked
from ..features import whole_clip
from ..inference import Inference, modulus_name, shares
from ..metropolis import check_sweeps
from ..unsupervised import Unsupervised
from ..weights import read_weights, weights_of
from .outputs import (
    MATERIAL,
    MODULUS,
    SHAPE,
    YES_OR_NO,
    drop_from_coarse,
    drop_from_full,
    shape_shares,
)
from .spectral import forward, spectral_features


@dataclass(frozen=True, repr=False)
class _Trained:
    """A network with its weights: by default the compact one's, which ship."""

    name: ClassVar[str]
    weights: Path | str | None = None
    prior: Prior = PAPER

    def __post_init__(self) -> None:
        if self.network == "soundnet":
            require_extra("torch", "SoundNet")
        heard = replace(
            self.prior, materials=PAPER.materials, only_materials=False, shapes=PAPER.shapes
        )
        if heard != PAPER or any(SHAPES.get(n) != s for n, s in self.prior.shapes.items()):
            raise InputError(
                f"{self.name} has heard only the paper's shapes, size, heights and setting; "
                "use modal or unsupervised for this scene"
            )

    def __repr__(self) -> str:
        digest = file_digest(str(self.file))
        sweeps = f", sweeps={self.sweeps}" if hasattr(self, "sweeps") else ""
        return f"{type(self).__name__}({self.network} network, weights {digest}{sweeps})"

    @property
    def file(self) -> Path:
        return weights_of(self.name, self.weights)

    @property
    def network(self) -> str:
        return read_weights(self.file)[1]["network"]

    def outputs(self, samples: np.ndarray) -> np.ndarray:
        """On the scale of the labels: shares for the classes, and [-1, 1] for the rest."""
        outputs = self._run(samples, hidden=False)
        return outputs if self.network == "soundnet" else self._from_logits(outputs)

    def hidden(self, samples: np.ndarray) -> np.ndarray:
        """The activations of the last hidden layer."""
        return self._run(samples, hidden=True)

    def _run(self, samples: np.ndarray, hidden: bool) -> np.ndarray:
        clip = at_standard_level(whole_clip(samples))
        if self.network == "soundnet":
            from .modules import run_soundnet

            return run_soundnet(self.file, clip, hidden)
        return forward(read_weights(self.file)[0], spectral_features(clip), hidden)

    def _from_logits(self, logits: np.ndarray) -> np.ndarray:
        return np.r_[softmax(logits[SHAPE]), softmax(logits[MODULUS]), logits[MODULUS.stop :]]


@dataclass(frozen=True, repr=False)
class FullySupervised(_Trained):
    """The 28 outputs of a network that was taught the truth."""

    name = "fully-supervised"

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        outputs = self.outputs(samples)
        drop = drop_from_full(outputs, rng, self.prior)
        probabilities = {
            "shape": shares(list(SHAPES), shape_shares(outputs, self.prior)),
            "specific_modulus": shares(
                list(map(modulus_name, MODULI)), outputs[MODULUS].clip(1e-9)
            ),
        }
        return checked(Inference((drop,), (), probabilities), whole_clip(samples))


@dataclass(frozen=True, repr=False)
class SelfSupervised(_Trained):
    """The sampler, started by a network that was taught only the sampler's own estimates."""

    name = "self-supervised"
    sweeps: int = 80

    def __post_init__(self) -> None:
        check_sweeps(self.sweeps)
        super().__post_init__()

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Drop]:
        start = self._start(self.outputs(samples), rng)
        return Unsupervised(self.sweeps, prior=self.prior).refine(start, samples, rng)

    def _start(self, outputs: np.ndarray, rng: np.random.Generator) -> Drop:
        return drop_from_full(outputs, rng, self.prior)


@dataclass(frozen=True, repr=False)
class WeaklySupervised(SelfSupervised):
    """The sampler, started at a drop that has the 8 coarse labels which a network hears."""

    name = "weakly-supervised"

    def _start(self, outputs: np.ndarray, rng: np.random.Generator) -> Drop:
        return drop_from_coarse(outputs, rng, self.prior)

    def _from_logits(self, logits: np.ndarray) -> np.ndarray:
        return np.r_[expit(logits[YES_OR_NO]), softmax(logits[MATERIAL])]
