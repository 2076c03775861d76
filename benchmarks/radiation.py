"""The error of the bank's radiation: `python benchmarks/radiation.py [SHAPE]...`.

Each shape is solved afresh by boundary elements at wavenumbers and directions that the bank does
not hold. Errors are in each mode's level, as RMS weighted by where the mode radiates.
"""

import sys

import numpy as np

from clonk.stimuli.bank import solid
from clonk.stimuli.geometry import Revolution
from clonk.stimuli.meshing import tetrahedra
from clonk.stimuli.modes import solve_modes
from clonk.stimuli.radiation import far_field
from clonk.stimuli.shapes import SHAPES
from clonk.stimuli.solve import Skin
from clonk.stimuli.symmetry import fold, spiral

KA = np.array([2.3, 5.1, 9.7, 21.3])


def level_error(found: np.ndarray, exact: np.ndarray, frequencies: np.ndarray) -> float:
    # Modes of one frequency can be mixed in any way, and only their summed power is defined.
    groups = np.flatnonzero(np.diff(frequencies, prepend=0) > 0.003 * frequencies)
    guess, truth = (np.add.reduceat(abs(f) ** 2, groups, axis=1)[:, :-1] for f in (found, exact))
    radiating = truth.sum(axis=0) > 1e-3 * truth.sum(axis=0).max()
    guess, truth = guess[:, radiating], truth[:, radiating]
    squares = (10 * np.log10(guess / truth)) ** 2
    return float(np.sqrt(np.average(squares, weights=truth / truth.sum(axis=0))))


def main(shapes: list[str]) -> None:
    print(
        f"| Shape | {' | '.join(f'ka = {ka}' for ka in KA)} | Plane waves from ka | Their error |"
    )
    for shape in shapes:
        body, geometry = solid(shape), SHAPES[shape].geometry()
        skin = Skin(
            solve_modes(tetrahedra(geometry), 0.3, 60), isinstance(geometry, Revolution), 6000
        )
        directions = spiral(211)
        fold(directions.reshape(-1, 1, 3), body.mirrors)
        waves = skin.plane_waves(2 * KA, directions)
        errors = [
            level_error(
                far_field(body, np.arange(60), np.full(60, k), directions),
                waves[:, :, node] + skin.correction(k, directions),
                body.frequencies,
            )
            for node, k in enumerate(2 * KA)
        ]
        handover = body.wavenumbers[len(body.plane_wave_errors) - 1] / 2
        cells = " | ".join(f"{error:.2f}" for error in errors)
        print(
            f"| {shape} | {cells} | {handover:.0f} | {body.plane_wave_errors[-1]:.2f} |", flush=True
        )


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
