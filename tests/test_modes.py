"""The bank against exact solutions."""

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from clonk.stimuli.bank import solid
from clonk.stimuli.geometry import Polyhedron
from clonk.stimuli.shapes import SHAPES

SHEAR_SPEED = np.sqrt(1 / 2.6)  # at unit modulus and density, with Poisson's ratio 0.3
# Lamb's frequency equations for the free sphere, ωa/c_T, and a converged Ritz solution for the
# free cube, ωL/(πc_T).
SPHERE = np.repeat([2.50113, 2.64622, 3.52999, 3.86470, 3.93740, 4.99551], [5, 5, 3, 7, 7, 1])
CUBE = np.repeat([0.90911, 1.22421, 1.24499, 1.41421, 1.45556, 1.52552], [2, 3, 3, 3, 3, 3])


def test_sphere_frequencies_are_lambs():
    assert solid("sphere").frequencies[:28] / 2 / SHEAR_SPEED == pytest.approx(SPHERE, rel=1e-3)


def test_cube_frequencies_are_the_ritz_solution():
    assert solid("cube").frequencies[:17] / np.pi / SHEAR_SPEED == pytest.approx(CUBE, rel=1e-3)


def test_breathing_mode_has_unit_modal_mass():
    sphere = solid("sphere")
    x = 4.99551 * np.sqrt(0.4 / 1.4) * np.linspace(1e-6, 1, 2001)  # wavenumber × radius
    profile, radius = np.sin(x) / x**2 - np.cos(x) / x, 0.5 * x / x[-1]
    exact = abs(profile[-1]) / np.sqrt(np.trapezoid(4 * np.pi * radius**2 * profile**2, radius))
    assert np.linalg.norm(sphere.displacements[:, :, 27], axis=1) == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize(
    ("shape", "inertia"),
    [
        ("cube", [1 / 6] * 3),
        ("sphere", [0.1] * 3),
        ("octahedron", [0.05] * 3),
        ("cylinder", [(3 * 0.35**2 + 1) / 12] * 2 + [0.35**2 / 2]),
        ("torus", [0.33**2 / 2 + 5 * 0.17**2 / 8] * 2 + [0.33**2 + 3 * 0.17**2 / 4]),
    ],
)
def test_inertia_is_the_textbook_value(shape, inertia):
    assert solid(shape).inertia == pytest.approx(inertia, rel=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_has_unit_size_and_collides_where_its_surface_is(shape):
    body = solid(shape)
    assert body.frequencies.shape == (60,)
    assert np.ptp(body.vertices, axis=0).max() == pytest.approx(1, abs=0.005)
    directions = np.random.default_rng(0).standard_normal((3, 200))
    directions /= np.linalg.norm(directions, axis=0)
    collides = (body.hull[:, :3] @ directions + body.hull[:, 3:]).max(axis=0)
    assert collides == pytest.approx((body.vertices @ directions).max(axis=0), abs=0.012)


@pytest.mark.parametrize("shape", [name for name, shape in SHAPES.items() if not shape.curved])
def test_a_polyhedron_is_pointy_if_a_corner_is_sharper_than_a_cubes(shape):
    geometry = SHAPES[shape].geometry()
    assert isinstance(geometry, Polyhedron)
    planes = ConvexHull(geometry.vertices).equations
    steps = np.random.default_rng(0).standard_normal((20_000, 3)) * 1e-4
    shares = [
        ((vertex + steps) @ planes[:, :3].T + planes[:, 3] < 0).all(axis=1).mean()
        for vertex in geometry.vertices
    ]
    assert (min(shares) < 0.117) == SHAPES[shape].pointy  # a cube's corner fills 1/8
