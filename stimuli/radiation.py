"""Sound radiated by a vibrating surface, in the plane-wave approximation. Offline.

A mode with normal displacement u(y) exp(iωt) gives, at distance r in direction d, the pressure
-ρ ω² F(k, d) exp(i(ωt - kr)) / (4πr). Taking the surface pressure to be that of a plane wave, ρc
times the normal velocity, the Kirchhoff-Helmholtz integral gives

    F(k, d) = ∫ u(y) (1 + n·d) exp(ik d·y) dS.
"""

import numpy as np


def plane_wave_far_field(
    positions: np.ndarray,
    areas: np.ndarray,
    displacements: np.ndarray,
    wavenumbers: np.ndarray,
    directions: np.ndarray,
) -> np.ndarray:
    """F as [directions, modes, wavenumbers].

    The quadrature points have `positions` [n, 3], outward `areas` [n, 3] (normal times weight)
    and normal `displacements` [n, modes].
    """
    weights = np.linalg.norm(areas, axis=1)
    field = np.empty((len(directions), displacements.shape[1], len(wavenumbers)), complex)
    for index, direction in enumerate(directions):
        sources = (displacements.T * (weights + areas @ direction)).astype(np.float32)
        phases = np.outer(positions @ direction, wavenumbers).astype(np.float32)
        field[index] = sources @ np.cos(phases) + 1j * (sources @ np.sin(phases))
    return field
