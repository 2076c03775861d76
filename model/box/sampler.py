"""The paper's analysis by synthesis: Metropolis–Hastings on sound texture (Wang et al. 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...stimuli.box.shake import BALL_MATERIALS, Materials, Shake, ShakePrior
from ...stimuli.parallel import Progress, silent
from ..inference import Inference
from ..kept import kept
from ..metropolis import check_sweeps, metropolis
from ..texture import texture
from .network import Network, known_count
from .pool import as_served, hypotheses, pool_file, simulated

_RUNS = 8  # simulations of each hypothesis, of which each proposal draws one
_DIRECTIONS = 9


class State(NamedTuple):
    balls: Materials  # not sorted
    correlation: float  # of one of their simulations with the clip


@dataclass(frozen=True)
class Sampler:
    """From a random start. Each sweep, a step in the paper, proposes a material for every ball."""

    sweeps: int = 30
    weighted: bool = True  # whether statistics count by how well they tell hypotheses apart
    prior: ShakePrior = field(default_factory=ShakePrior, repr=False)

    def __post_init__(self) -> None:
        check_sweeps(self.sweeps)

    def prepare(self, jobs: int | None = None, progress: Progress = silent) -> None:
        balls = known_count(self.prior)
        kept(
            self._file,
            lambda: {"textures": simulated(self.prior, balls, _RUNS, _texture, jobs, progress)},
        )

    def __call__(self, samples: np.ndarray, rng: np.random.Generator) -> Inference[Shake]:
        return self.walk(self.correlations(samples), self.start(samples, rng), rng)

    def start(self, samples: np.ndarray, rng: np.random.Generator) -> Materials:
        return self.prior.sample(rng).materials

    def correlations(self, samples: np.ndarray) -> dict[Materials, np.ndarray]:
        """Between the clip's texture and that of each simulation of each hypothesis."""
        if not self._file.exists():
            self.prepare(1)
        centre, weights, pool = _weighted_pool(self._file, self.weighted)
        heard = texture(as_served(samples)).vector()
        point = _unit((heard - centre) @ weights if self.weighted else heard - heard.mean())
        return dict(zip(hypotheses(known_count(self.prior)), pool @ point, strict=True))

    def walk(
        self,
        correlations: dict[Materials, np.ndarray],
        start: Sequence[str],
        rng: np.random.Generator,
    ) -> Inference[Shake]:
        def simulate(balls: Sequence[str]) -> State:
            runs = correlations[tuple(sorted(balls))]
            return State(tuple(balls), float(runs[rng.integers(len(runs))]))

        def propose(ball: int, state: State) -> State:
            material = BALL_MATERIALS[rng.integers(len(BALL_MATERIALS))]
            return simulate([*state.balls[:ball], material, *state.balls[ball + 1 :]])

        history = [state := simulate(start)]
        for step in range(1, self.sweeps + 1):
            for ball in range(len(start)):
                # Equation 1: the likelihood is exp((C - 1) (2.5 + t / 4)).
                temperature = 1 / (2.5 + step / 4)
                state = metropolis(state, partial(propose, ball), _distance, temperature, rng)
            history.append(state)
        return Inference(
            tuple(self.prior.shake(state.balls) for state in history),
            tuple(map(_distance, history)),
        )

    @property
    def _file(self) -> Path:
        return pool_file(self.prior, f"textures-{known_count(self.prior)}")


@dataclass(frozen=True, repr=False)
class Hybrid(Sampler):
    """From the network's guess."""

    weights: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        Network(self.weights, self.prior)  # refuses at once if there are no weights

    def __repr__(self) -> str:
        network = Network(self.weights, self.prior)
        return f"Hybrid(sweeps={self.sweeps}, weighted={self.weighted}, start={network})"

    def start(self, samples: np.ndarray, rng: np.random.Generator) -> Materials:
        return Network(self.weights, self.prior)(samples, rng).estimate.materials


def _distance(state: State) -> float:
    return 1 - state.correlation


def _texture(shake: Shake) -> np.ndarray:
    return texture(as_served(shake.clip())).vector()


@lru_cache(maxsize=8)
def _weighted_pool(file: Path, weighted: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pool's centre, weights [statistics, directions] and unit vectors [hypotheses, runs, :].

    The paper does not say how it weighs the statistics. Left raw, kurtosis is nearly all that
    counts, and every correlation is too close to 1 for equation 1 to choose. So each is put in
    units of its spread between runs, and the directions in which hypotheses differ most count
    equally.
    """
    textures = np.load(file)["textures"]
    centre, spread = textures.mean(axis=(0, 1)), np.sqrt(textures.var(axis=1).mean(axis=0))
    _, sizes, directions = np.linalg.svd((textures.mean(axis=1) - centre) / spread, False)
    used = min(_DIRECTIONS, len(textures) - 1)
    weights = directions[:used].T / sizes[:used] / spread[:, None]
    raw = textures - textures.mean(axis=2, keepdims=True)
    return centre, weights, _unit((textures - centre) @ weights if weighted else raw)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
