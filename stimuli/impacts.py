"""What a scene hands to the synthesiser."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Impacts:
    """The impacts on one solid, in order of time.

    Vectors are in the solid's own frame at that moment, about its centre of mass.
    """

    times: np.ndarray  # [n] s
    points: np.ndarray  # [n, 3] m
    impulses: np.ndarray  # [n, 3] per unit mass, m/s
    normals: np.ndarray  # [n, 3] of the surface that is struck
    listeners: np.ndarray  # [n, 3] where the listener is, m
    places: np.ndarray  # [n, 2] seen from above, in the world's frame, m

    def __len__(self) -> int:
        return len(self.times)
