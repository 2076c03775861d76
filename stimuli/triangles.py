"""Points on a triangle, as shares [n, 3] of its corners."""

import numpy as np
from scipy.special import roots_jacobi


def gauss_rule(order: int) -> tuple[np.ndarray, np.ndarray]:
    """order² points, and weights that sum to one. Exact to degree 2 × order - 1."""
    x, x_weights = roots_jacobi(order, 1, 0)
    y, y_weights = roots_jacobi(order, 0, 0)
    first, second = np.repeat(x + 1, order) / 2, np.outer(1 - x, y + 1).ravel() / 4
    return np.c_[first, second, 1 - first - second], np.outer(x_weights, y_weights).ravel() / 4


def lattice(parts: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points, and the parts² triangles [parts², 3] that they tile it with."""
    points = [(i, j) for i in range(parts + 1) for j in range(parts + 1 - i)]
    tiles = [((i, j), (i + 1, j), (i, j + 1)) for i, j in points if i + j < parts]
    tiles += [((i + 1, j), (i + 1, j + 1), (i, j + 1)) for i, j in points if i + j < parts - 1]
    shares = np.array([(i, j, parts - i - j) for i, j in points]) / parts
    return shares, np.array([[points.index(point) for point in tile] for tile in tiles])
