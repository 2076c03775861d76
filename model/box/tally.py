"""The default model of the box: every set of balls is held against the clip, and weighed."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from ...stimuli.box.shake import SIZES, Conditions, Shake, ShakePrior, joined
from ...stimuli.parallel import Progress, silent
from ...stimuli.render import CLIP_LENGTH
from ..inference import Inference, shares
from ..kept import kept
from .ear import learn_ear
from .pool import pool_file, simulated
from .rises import rise_statistics

SHIPPED = Path(__file__).with_name("pools")

_RUNS = 16  # simulations of each hypothesis
_FREEDOM = 8  # degrees, of Student's t; some runs are far from the rest
_LEAST_SPREAD = 0.05  # a variance, in units of the overlays'
_POOR_FIT = 12  # Mahalanobis distance; the engine's own clips stay below 10


@dataclass(frozen=True)
class Tally:
    """A synthetic likelihood (Wood 2010), with statistics that are learned from single balls.

    It is told of no mixture. As the paper's sampler does, it simulates each one that it considers.
    """

    prior: ShakePrior = field(default_factory=ShakePrior, repr=False)

    def prepare(self, jobs: int | None = None, progress: Progress = silent) -> None:
        self._pools(jobs, progress)

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Shake]:
        weights, pools = self._pools(1, silent)
        point = rise_statistics(samples) @ weights
        distances, scores = np.concatenate([_likelihoods(point, pool) for pool in pools], axis=1)
        sets, chances = zip(*self.prior.probabilities().items(), strict=True)
        posterior = np.array(chances) * np.exp(scores - scores.max())
        best = int(posterior.argmax())
        beliefs = {
            "materials": shares([joined(materials) for materials in sets], posterior),
            "balls": shares([str(len(materials)) for materials in sets], posterior),
        }
        return Inference(
            (self.prior.shake(sets[best]),),
            (float(distances[best]),),
            beliefs,
            poor_fit=_poor_fit(len(samples), distances[best]),
        )

    def _pools(self, jobs: int | None, progress: Progress) -> tuple[np.ndarray, list[np.ndarray]]:
        """The weights, and for each number of balls the points [hypotheses, runs, directions]."""
        ear = kept(self._file("ear"), partial(learn_ear, self.prior, jobs, progress))
        return ear["weights"], [self._pool(ear, n, jobs, progress) for n in self.prior.counts]

    def _pool(
        self, ear: dict[str, np.ndarray], balls: int, jobs: int | None, progress: Progress
    ) -> np.ndarray:
        def make() -> dict[str, np.ndarray]:
            statistics = simulated(self.prior, balls, _RUNS, _statistics, jobs, progress)
            return {"points": (statistics @ ear["weights"]).astype(np.float32)}

        return kept(self._file(f"tally-{balls}"), make)["points"]

    def _file(self, name: str) -> Path:
        """Those of the generated shake in a dry room ship with the package."""
        if self.prior.conditions in [Conditions(setting=setting) for setting in SIZES]:
            return SHIPPED / f"{self.prior.setting}-{name}.npz"
        return pool_file(self.prior, name)


class Overlay(Tally):
    """The same without simulating any mixture: its balls never meet."""

    def _pool(
        self, ear: dict[str, np.ndarray], balls: int, jobs: int | None, progress: Progress
    ) -> np.ndarray:
        return ear[str(balls)]


def _poor_fit(length: int, distance: float) -> str | None:
    if length < 0.95 * CLIP_LENGTH:
        return "it is shorter than 3 s, and the balls are counted by their impacts in that time"
    if distance > _POOR_FIT:
        return "no set of balls sounds like it; check --balls, --setting, --motion and the room"
    return None


def _statistics(shake: Shake) -> np.ndarray:
    return rise_statistics(shake.clip())


def _likelihoods(point: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """The distance to each hypothesis and its log likelihood, [2, hypotheses]."""
    means, (_, runs, directions) = pool.mean(axis=1), pool.shape
    scatter = np.cov((pool - means[:, None]).reshape(-1, directions), rowvar=False)
    # The factor allows for the means being estimates themselves.
    spread = scatter * (runs + 1) / (runs - 1) + _LEAST_SPREAD * np.eye(directions)
    root = np.linalg.cholesky(spread)
    distances = np.linalg.norm(np.linalg.solve(root, (point - means).T), axis=0)
    scores = -(_FREEDOM + directions) / 2 * np.log1p(distances**2 / _FREEDOM)
    return np.array([distances, scores - np.log(root.diagonal()).sum()])
