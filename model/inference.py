"""What every model returns."""

from dataclasses import dataclass

from ..stimuli.drop import Drop


@dataclass(frozen=True)
class Inference:
    """A model's state at the start and after each sweep."""

    states: tuple[Drop, ...]
    distances: tuple[float, ...]  # between the clip and the sound of each state

    @property
    def estimate(self) -> Drop:
        return self.states[-1]
