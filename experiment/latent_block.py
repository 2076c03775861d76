"""A task that an experimenter defines on one latent of the scene."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import count as forever
from itertools import cycle, islice, pairwise
from operator import eq
from typing import Any

import numpy as np

from ..stimuli.drop import Drop
from ..stimuli.errors import InputError, unknown
from ..stimuli.prior import MODULI, TABLE_2, Prior, Range
from ..stimuli.scenes import Event, EventPrior
from .balance import attributes, over_classes
from .settings import BlockSettings
from .tasks import NO_ANSWER, Block, Sampler, Task

Choice = tuple[Callable[[Any], str], Sampler]  # an event's answer, and balanced events

_RAREST = 2000  # an option must come up in this many draws from the prior


def latent_block(name: str, settings: BlockSettings, prior: EventPrior) -> Block:
    if len(settings.options) < 2:
        raise InputError("give at least two options")
    if isinstance(prior, Prior):
        heard = "an object fall and bounce"
        answer, events = (_shape if settings.latent == "shape" else _constant)(settings, prior)
    else:
        heard, (answer, events) = "a sound", _any_latent(settings, prior)
    task = Task(name, name.capitalize(), settings.question, settings.options, answer)
    instructions = f"You will hear {heard}, and answer a question about it."
    return Block(task.label, instructions, (task,), events, events)


def _any_latent(settings: BlockSettings, prior: EventPrior) -> Choice:
    """Of any scene. The prior is drawn from until each option has its share."""
    latent, options, boundaries = str(settings.latent), settings.options, settings.boundaries
    rng = np.random.default_rng(0)
    if latent not in (latents := prior.sample(rng).latents()):
        raise unknown("latent", latent, latents)
    if boundaries and isinstance(latents[latent], str):
        raise InputError(f"{latent} is not a number; remove boundaries, and list its values")
    if boundaries:
        _check_boundaries([-np.inf, *boundaries, np.inf], len(options))
    named = {option.lower(): option for option in options}

    def answer(event: Event) -> str:
        value = event.latents()[latent]
        if boundaries:
            return options[bisect_right(boundaries, value)]
        return named.get(str(value).lower(), NO_ANSWER)

    def giving(option: str, rng: np.random.Generator, draws: int | None = None) -> Any:
        drawn = islice((prior.sample(rng) for _ in forever()), draws)
        return next((event for event in drawn if answer(event) == option), None)

    for option in options:
        if giving(option, rng, _RAREST) is None:
            raise InputError(
                f"the scene's {latent} is hardly ever {option!r}; give values such as "
                f"{latents[latent]!r} as options, or boundaries within its range"
            )
    return answer, lambda count, rng: [giving(o, rng) for o in islice(cycle(options), count)]


def _shape(settings: BlockSettings, prior: Prior) -> Choice:
    options = settings.options
    for option in options:
        if option not in prior.shapes:
            raise unknown("shape", option, prior.shapes)

    def drops(count: int, rng: np.random.Generator) -> list[Drop]:
        return [prior.sample(rng, shape) for shape in islice(cycle(options), count)]

    def answer(drop: Drop) -> str:
        """The option with the same shape, or else the one that shares most attributes."""

        def likeness(option: str) -> tuple[bool, int]:
            a, b = (attributes(prior.shapes[shape]) for shape in (option, drop.shape))
            return option == drop.shape, sum(map(eq, a, b))

        return max(options, key=likeness)

    return answer, drops


def _constant(settings: BlockSettings, prior: Prior) -> Choice:
    """Of the drop, whose constants can be set one by one."""
    latent, options = str(settings.latent), settings.options
    ranges = TABLE_2 | {"height": prior.heights, "specific_modulus": Range(MODULI[0], MODULI[-1])}
    if latent not in ranges:
        raise unknown("latent", latent, ["shape", *ranges])
    whole = ranges[latent]
    boundaries = settings.boundaries or [whole.at(i / len(options)) for i in range(1, len(options))]
    edges = [whole.low, *boundaries, whole.high]
    _check_boundaries(edges, len(options))

    def option_of(value: float) -> str:
        return options[bisect_right(boundaries, value)]

    # Models know the ten moduli, so those are the ones that fall.
    moduli = {option: [m for m in MODULI if option_of(m) == option] for option in options}
    if latent == "specific_modulus" and not all(moduli.values()):
        raise InputError("each option must hold one of the ten moduli; move the boundaries apart")
    spans = {o: Range(a, b, whole.log) for o, (a, b) in zip(options, pairwise(edges), strict=True)}

    def draw(option: str, rng: np.random.Generator) -> dict:
        if latent == "specific_modulus":
            return {latent: float(rng.choice(moduli[option]))}
        return {latent: spans[option].at(rng.random())}

    def drops(count: int, rng: np.random.Generator) -> list[Drop]:
        return [
            replace(d, **draw(option, rng))
            for option, d in over_classes(prior, options, count, rng)
        ]

    return lambda drop: option_of(getattr(drop, latent)), drops


def _check_boundaries(edges: list[float], options: int) -> None:
    """`edges` are the boundaries with the two ends of the range."""
    if len(edges) != options + 1 or any(a >= b for a, b in pairwise(edges)):
        within = f" between {edges[0]:g} and {edges[-1]:g}" if np.isfinite(edges[0]) else ""
        raise InputError(
            f"boundaries must be {options - 1} rising values{within}, one between each two "
            f"options, with decimal points; it is {edges[1:-1]}"
        )
