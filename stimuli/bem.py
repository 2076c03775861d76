"""The exterior Helmholtz problem by boundary elements. Offline.

Given ∂P/∂n = u on a closed surface, find the outgoing P. Collocation on flat triangles with one
value each, in the formulation of Burton and Miller (1971), which has no spurious resonances:

    (1/2 - D - ηH) P = -(S + η (D' + 1/2)) u,    G = exp(-ikr) / (4πr).

The far field is P = -F(d) exp(-ikr) / (4πr), with F(d) = ∫ (u - ik n·d P) exp(ik d·y) dS.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.linalg
from numba import njit

from .triangles import gauss_rule

Vector = tuple[Any, Any, Any]

_NEAR = 2.0  # in longest edges; a nearer triangle is subdivided
_DEEPEST = 7
_ROWS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Boundary:
    corners: np.ndarray  # [triangles, 3, 3], anticlockwise from outside

    @cached_property
    def area_vectors(self) -> np.ndarray:
        a, b, c = self.corners.transpose(1, 0, 2)
        return np.cross(b - a, c - a) / 2

    @cached_property
    def areas(self) -> np.ndarray:
        return np.linalg.norm(self.area_vectors, axis=1)

    @cached_property
    def normals(self) -> np.ndarray:
        return self.area_vectors / self.areas[:, None]

    @cached_property
    def longest_edges(self) -> np.ndarray:
        return np.linalg.norm(self.corners - np.roll(self.corners, 1, axis=1), axis=2).max(axis=1)

    def quadrature(self, wavenumber: float) -> tuple[np.ndarray, np.ndarray]:
        """Points [n, 3, triangles] and weights [n] that sum to one, enough for this wavenumber."""
        shares, weights = gauss_rule(2 + int(wavenumber * self.longest_edges.max() / 3.5))
        points = np.einsum("nc,tcx->nxt", shares, self.corners, order="C")
        return points.astype(np.float32), weights.astype(np.float32)


def surface_pressure(boundary: Boundary, slopes: np.ndarray, wavenumber: float) -> np.ndarray:
    """P [triangles, cases] for the normal derivatives `slopes` [triangles, cases]."""
    count = len(slopes)
    # 1/k is the usual coupling. At low k there is no resonance to remove, and H only adds error.
    coupling = -1j * wavenumber / (wavenumber**2 + 400)
    matrix = np.empty((count, count), np.complex64)
    loads = np.empty(slopes.shape, np.complex64)
    slopes = slopes.astype(np.complex64)
    geometry = boundary.corners, boundary.normals, boundary.areas, boundary.longest_edges
    far_rule, near_rule = boundary.quadrature(wavenumber), gauss_rule(3)
    for first in range(0, count, _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        right = np.empty_like(matrix[rows])
        _assemble(
            first, matrix[rows], right, *geometry, *far_rule, *near_rule, wavenumber, coupling
        )
        loads[rows] = right @ slopes
    factors = scipy.linalg.lu_factor(matrix.T, overwrite_a=True, check_finite=False)
    return scipy.linalg.lu_solve(factors, loads, trans=1)


def far_field(
    boundary: Boundary,
    slopes: np.ndarray,
    pressures: np.ndarray,
    wavenumber: float,
    directions: np.ndarray,
) -> np.ndarray:
    """F [directions, cases]."""
    waves = np.zeros((len(directions), len(slopes)), np.complex64)
    for points, weight in zip(*boundary.quadrature(wavenumber), strict=True):
        phases = (wavenumber * directions).astype(np.float32) @ points
        waves.real += weight * np.cos(phases)
        waves.imag += weight * np.sin(phases)
    facing = (directions @ boundary.area_vectors.T).astype(np.float32)
    monopoles = waves @ (boundary.areas[:, None] * slopes).astype(np.complex64)
    return monopoles - 1j * wavenumber * ((waves * facing) @ pressures.astype(np.complex64))


@njit(cache=True, fastmath=True, inline="always")
def _kernels(offset: Vector, m: Vector, n: Vector, k: Any, eta: Any) -> tuple[Any, Any, Any, Any]:
    """D + ηH and S + ηD', from a point with normal m to one at `offset` with normal n.

    η = i `eta`. Real and imaginary parts are apart, and in float32, so that loops vectorise.
    """
    (x, y, z), (mx, my, mz), (nx, ny, nz) = offset, m, n
    one, two, three = np.float32(1), np.float32(2), np.float32(3)
    inverse = one / np.sqrt(x * x + y * y + z * z + np.float32(1e-18))
    kr = k / inverse
    # The sine and cosine of a quarter of the reduced angle, doubled twice.
    turns = kr * np.float32(1 / (2 * math.pi))
    t = (turns - np.floor(turns + np.float32(0.5))) * np.float32(math.pi / 2)
    tt = t * t
    sin = t * (one - tt * (np.float32(1 / 6) - tt * (np.float32(1 / 120) - tt / np.float32(5040))))
    cos = np.sqrt(one - sin * sin)
    sin, cos = two * sin * cos, one - two * sin * sin
    sin, cos = two * sin * cos, one - two * sin * sin
    real, imag = cos * inverse, -sin * inverse

    along_m, along_n = (x * mx + y * my + z * mz) * inverse, (x * nx + y * ny + z * nz) * inverse
    both, aligned = along_m * along_n, mx * nx + my * ny + mz * nz
    h_real = (aligned - (three - kr * kr) * both) * inverse * inverse
    h_imag = kr * (aligned - three * both) * inverse * inverse
    a, b = -along_n * inverse - eta * h_imag, -along_n * k + eta * h_real
    c, d = one - eta * along_m * k, eta * along_m * inverse
    return a * real - b * imag, a * imag + b * real, c * real - d * imag, c * imag + d * real


@njit(cache=True, fastmath=True, error_model="numpy")
def _assemble(
    first: int,
    left: np.ndarray,
    right: np.ndarray,
    corners: np.ndarray,
    normals: np.ndarray,
    areas: np.ndarray,
    edges: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    near_shares: np.ndarray,
    near_weights: np.ndarray,
    wavenumber: float,
    coupling: complex,
) -> None:
    """Fill the rows from `first` on of both sides' matrices."""
    count = len(areas)
    k, eta = np.float32(wavenumber), np.float32(coupling.imag)
    centres = corners.sum(axis=1) / 3
    columns = np.ascontiguousarray(normals.T).astype(np.float32)
    nx, ny, nz = columns[0], columns[1], columns[2]
    ar, ai = np.empty(count, np.float32), np.empty(count, np.float32)
    br, bi = np.empty(count, np.float32), np.empty(count, np.float32)
    stack = np.empty((3 * _DEEPEST + 1, 10))
    for row in range(len(left)):
        i = first + row
        cx, cy, cz = centres[i].astype(np.float32)
        m = nx[i], ny[i], nz[i]
        ar[:], ai[:], br[:], bi[:] = 0, 0, 0, 0
        for point, weight in enumerate(weights):
            px, py, pz = points[point, 0], points[point, 1], points[point, 2]
            for j in range(count):
                offset = px[j] - cx, py[j] - cy, pz[j] - cz
                a, b, c, d = _kernels(offset, m, (nx[j], ny[j], nz[j]), k, eta)
                ar[j] += weight * a
                ai[j] += weight * b
                br[j] += weight * c
                bi[j] += weight * d
        for j in range(count):
            double, single = complex(ar[j], ai[j]), complex(br[j], bi[j])
            gap = (centres[j, 0] - cx) ** 2 + (centres[j, 1] - cy) ** 2 + (centres[j, 2] - cz) ** 2
            if j != i and gap < (_NEAR * edges[j]) ** 2:
                stack[0, :9], stack[0, 9] = (corners[j] - centres[i]).ravel(), 0
                double, single = _subdivided(
                    stack, edges[j], m, (nx[j], ny[j], nz[j]), near_shares, near_weights, k, eta
                )
            left[row, j] = -double * areas[j] / (4 * math.pi)
            right[row, j] = -single * areas[j] / (4 * math.pi)
        single, hyper = _on_itself(corners[i] - centres[i], wavenumber)
        left[row, i], right[row, i] = 0.5 - coupling * hyper, -single - coupling / 2


@njit(cache=True, fastmath=True, error_model="numpy")
def _subdivided(
    stack: np.ndarray,
    edge: float,
    m: Vector,
    n: Vector,
    shares: np.ndarray,
    weights: np.ndarray,
    k: Any,
    eta: Any,
) -> tuple[complex, complex]:
    """The kernels' means over the triangle in `stack[0]`, quartered wherever it is near."""
    double, single, top = 0j, 0j, 0
    while top >= 0:
        ax, ay, az, bx, by, bz, cx, cy, cz, depth = stack[top]
        gap = ((ax + bx + cx) ** 2 + (ay + by + cy) ** 2 + (az + bz + cz) ** 2) / 9
        if depth < _DEEPEST and gap * 4**depth < edge**2:
            dx, dy, dz = (ax + bx) / 2, (ay + by) / 2, (az + bz) / 2
            ex, ey, ez = (bx + cx) / 2, (by + cy) / 2, (bz + cz) / 2
            fx, fy, fz = (cx + ax) / 2, (cy + ay) / 2, (cz + az) / 2
            stack[top] = ax, ay, az, dx, dy, dz, fx, fy, fz, depth + 1
            stack[top + 1] = dx, dy, dz, bx, by, bz, ex, ey, ez, depth + 1
            stack[top + 2] = fx, fy, fz, ex, ey, ez, cx, cy, cz, depth + 1
            stack[top + 3] = dx, dy, dz, ex, ey, ez, fx, fy, fz, depth + 1
            top += 3
            continue
        for point in range(len(weights)):
            s, t, u = shares[point, 0], shares[point, 1], shares[point, 2]
            x, y, z = s * ax + t * bx + u * cx, s * ay + t * by + u * cy, s * az + t * bz + u * cz
            a, b, c, d = _kernels((x, y, z), m, n, k, eta)
            share = weights[point] / (1 << 2 * int(depth))
            double += share * complex(a, b)
            single += share * complex(c, d)
        top -= 1
    return double, single


@njit(cache=True, fastmath=True)
def _on_itself(corners: np.ndarray, k: float) -> tuple[complex, complex]:
    """S and H of a triangle at its centre, the origin. The radial integrals are exact."""
    single, hyper, steps = 0j, 0j, 32
    for side in range(3):
        a, b = corners[side], corners[(side + 1) % 3]
        along = (b - a) / np.sqrt(((b - a) ** 2).sum())
        height = np.sqrt((np.cross(a, along) ** 2).sum())
        start, stop = np.arctan((a * along).sum() / height), np.arctan((b * along).sum() / height)
        width = (stop - start) / steps
        hyper -= (np.sin(stop) - np.sin(start)) / height  # the part that does not depend on k
        for step in range(steps):
            reach = height / np.cos(start + (step + 0.5) * width)
            wave = np.exp(-1j * k * reach)
            single += width * (1 - wave) / (1j * k)
            hyper -= width * ((wave - 1) / reach + 1j * k)
    return single / (4 * math.pi), hyper / (4 * math.pi)
