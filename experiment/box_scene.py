"""Studies of the box scene: people learn on single balls, and name the materials of several."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from ..stimuli.box.shake import (
    BALL_MATERIALS,
    MOST_BALLS,
    Shake,
    ShakePrior,
    count_of,
    joined,
)
from ..stimuli.errors import InputError
from ..stimuli.files import file_digest
from .paths import existing
from .scene import MaterialSettings, RoomSettings
from .tasks import Block, Task

_MISHEARD = 0.3  # of the balls, by a simulated participant
_MATERIALS = "aluminum, bronze, polystyrene (a hard plastic) or wood"


def balls_block(balls: int, whole: ShakePrior) -> Block:
    prior = replace(whole, balls=balls)
    sets = list(prior.probabilities())

    def tests(count: int, rng: np.random.Generator) -> list[Shake]:
        """Every set of materials equally often, to within one."""
        order = cycle(rng.permutation(len(sets)))
        return [prior.sample(rng, sets[index]) for index in islice(order, count)]

    def examples(count: int, rng: np.random.Generator) -> list[Shake]:
        return [prior.sample(rng, (name,)) for name in islice(cycle(BALL_MATERIALS), count)]

    task = Task(
        f"balls-{balls}",
        count_of(balls),
        "What is the ball made of?" if balls == 1 else "What are the balls made of, in any order?",
        tuple(map(joined, sets)),
        lambda shake: joined(shake.materials),
        picks=tuple(f"Ball {number + 1}" for number in range(balls)) if balls > 1 else (),
        choices=BALL_MATERIALS,
    )
    instructions = (
        f"You will hear a wooden box being shaken with one ball in it. Choose what the ball is "
        f"made of: {_MATERIALS}."
        if balls == 1
        else f"You will hear a wooden box being shaken with **{balls} balls** in it. Choose what "
        f"each is made of: {_MATERIALS}.\n\n"
        "Several balls can be of the same material, and the order of your answers does not matter."
    )
    instructions += (
        "\n\nEach example has a single ball. The examples stay on the page, so play them whenever "
        "you want to compare."
    )
    anchors = len(BALL_MATERIALS)
    return Block(task.label, instructions, (task,), tests, examples, anchors=anchors, told=prior)


class BoxSettings(RoomSettings):
    blocks = {f"balls-{n}": partial(balls_block, n) for n in range(1, MOST_BALLS + 1)}  # noqa: RUF012
    models = ("tally", "sampler")
    paths = ("motion",)

    motion: str = ""  # a CSV file
    up: str = ""

    def prior(
        self, own: dict[str, MaterialSettings], folder: Path, blocks: Collection[str]
    ) -> ShakePrior:
        if own:
            raise InputError(f"the balls are {_MATERIALS}; remove [materials]")
        file = existing(folder, self.motion, "motion").resolve()
        return ShakePrior(
            setting=self.setting.lower(),
            motion=str(file) if self.motion else None,
            up=self.up.lower() or None,
            reverberation=self.reverberation,
            noise=self.noise,
        )

    def digests(self, prior: ShakePrior) -> dict[str, str]:
        return {self.motion: file_digest(prior.motion)} if prior.motion else {}

    def restored(self, stored: dict[str, Any], prior: ShakePrior) -> Shake:
        return Shake(**stored, motion=prior.motion)

    def loud_and_faint(self, prior: ShakePrior) -> list[Shake]:
        return [prior.shake(("bronze",)), prior.shake(("wood",))]

    def misperceived(self, event: Shake, prior: ShakePrior, rng: np.random.Generator) -> Shake:
        heard = [
            str(rng.choice(BALL_MATERIALS)) if rng.random() < _MISHEARD else name
            for name in event.materials
        ]
        return replace(event, materials=tuple(heard))
