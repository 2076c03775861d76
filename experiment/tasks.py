"""Tasks, and the blocks that ask them.

A task is a question, its options, and the function from latents to the answer. That one function
gives the truth, and turns an observer's estimate into the observer's answer. A block is the tasks
that are asked about the same clips, and how those clips are drawn.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..stimuli.box.shake import matching
from ..stimuli.scenes import Event, EventPrior
from .recordings import Recording

NO_ANSWER = ""  # scored wrong

Sampler = Callable[[int, np.random.Generator], Sequence[Event | Recording]]


@dataclass(frozen=True)
class Task:
    name: str
    label: str
    question: str
    options: tuple[str, ...]
    answer: Callable[[Any], str]  # of an event, or of a recording in a block of those
    explanation: str = ""
    pictures: dict[str, list[str]] = field(default_factory=dict)  # shapes, by option
    # An option can be made of several picks, in any order, as in bronze+wood+wood.
    picks: tuple[str, ...] = ()  # what each is called
    choices: tuple[str, ...] = ()  # what each can be

    @property
    def credit(self) -> Callable[[str, str], float] | None:
        return credit_for(self.name)


@dataclass(frozen=True)
class Block:
    title: str
    instructions: str  # Markdown
    tasks: tuple[Task, ...]
    tests: Sampler
    examples: Sampler
    shows: Literal["shape", "fall"] | None = None  # beside each example
    simulated: bool = True  # whether its clips are of the scene, which models can answer for
    anchors: int = 0  # how many of the first examples stay at hand during the trials
    told: EventPrior | None = None  # what observers know here, if more than the study's prior


def credit_for(task: str) -> Callable[[str, str], float] | None:
    """Partial credit from 0 to 1 for a truth and a response, if the task gives any."""
    return matching if re.fullmatch(r"balls-\d", task) else None
