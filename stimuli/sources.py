"""Equivalent sources (James et al. 2006): a few points inside a solid that radiate as it does.

Each site holds a monopole and three dipoles. All modes share the sites, and the strengths are
Chebyshev series in the wavenumber, so that one fit serves every modulus.
"""

import numpy as np
import scipy.linalg
from numpy.polynomial.chebyshev import chebvander

from .solid import SOURCES_BELOW

_MOST_SITES = 64
_CANDIDATES = 300
_GOOD_ENOUGH = 0.02  # RMS error of the far field, relative to its RMS over modes and directions
_RIDGE = 1e-5  # keeps strengths small enough to cancel in half precision


def fit_sources(
    interior: np.ndarray, wavenumbers: np.ndarray, directions: np.ndarray, fields: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sites [sites, 3] and strengths [modes, terms, sites, 4] for the far fields.

    `fields` is [wavenumbers, directions, modes], with the wavenumbers ascending.
    """
    candidates = np.random.default_rng(0).permutation(interior)[:_CANDIDATES]
    sites = _choose_sites(candidates, wavenumbers[-1], directions, fields[-1])
    # Every wavenumber counts alike, however feebly the solid radiates there.
    scales = np.linalg.norm(fields, axis=(1, 2))[:, None, None]
    patterns = np.array([_patterns(sites, k, directions) for k in wavenumbers])
    patterns, targets = patterns.reshape(*fields.shape[:2], -1) / scales, fields / scales
    adjoints = patterns.conj().transpose(0, 2, 1)
    grams, moments = adjoints @ patterns, adjoints @ targets
    for terms in (6, 10, len(wavenumbers) - 2):  # a cavity's resonances need the longer series
        series = chebvander(2 * wavenumbers / SOURCES_BELOW - 1, terms - 1)
        gram = np.einsum("kp,kq,kij->piqj", series, series, grams, optimize=True)
        gram = gram.reshape(terms * grams.shape[1], -1)
        gram[np.diag_indices_from(gram)] += _RIDGE * np.trace(grams[-1]).real / grams.shape[1]
        loads = np.einsum("kp,kim->pim", series, moments)
        solved = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram), loads.reshape(len(gram), -1))
        strengths = solved.reshape(loads.shape)
        errors = patterns @ np.einsum("kp,pim->kim", series, strengths) - targets
        if np.linalg.norm(errors, axis=(1, 2)).max() < 1.5 * _GOOD_ENOUGH:
            break
    return sites, strengths.transpose(2, 0, 1).reshape(-1, terms, len(sites), 4)


def _patterns(sites: np.ndarray, wavenumber: float, directions: np.ndarray) -> np.ndarray:
    """The far fields [directions, sites, 4] of unit sources."""
    waves = np.exp(1j * wavenumber * directions @ sites.T)
    return waves[:, :, None] * np.c_[np.ones(len(directions)), directions][:, None, :]


def _choose_sites(
    candidates: np.ndarray, wavenumber: float, directions: np.ndarray, field: np.ndarray
) -> np.ndarray:
    """Add the site that explains most of what is left, until little is."""
    patterns = _patterns(candidates, wavenumber, directions).reshape(len(directions), -1)
    chosen: list[int] = []
    residual = field
    while len(chosen) < _MOST_SITES:
        gains = (np.abs(patterns.conj().T @ residual) ** 2).reshape(len(candidates), -1).sum(axis=1)
        gains[chosen] = 0
        chosen.append(int(gains.argmax()))
        basis = patterns[:, (4 * np.array(chosen)[:, None] + np.arange(4)).ravel()]
        gram = basis.conj().T @ basis + _RIDGE * len(directions) * np.eye(basis.shape[1])
        residual = field - basis @ np.linalg.solve(gram, basis.conj().T @ field)
        if np.linalg.norm(residual) < _GOOD_ENOUGH * np.linalg.norm(field):
            break
    return candidates[chosen]
