"""Boundary elements, and the bank that they made, against exact fields."""

import numpy as np
import pytest
import trimesh
from conftest import tap
from scipy.special import eval_legendre, spherical_jn, spherical_yn

from clonk.stimuli import bem, plane_wave
from clonk.stimuli.bank import solid
from clonk.stimuli.excitation import excite
from clonk.stimuli.radiation import far_field
from clonk.stimuli.shapes import SHAPES
from clonk.stimuli.symmetry import fold, spiral
from clonk.stimuli.triangles import lattice

DIRECTIONS = spiral(200)


def tiled(mesh, parts):
    shares, tiles = lattice(parts)
    return np.einsum("pc,tcx->tpx", shares, mesh.triangles)[:, tiles].reshape(-1, 3, 3)


def sphere_field(order, k):
    """F toward the pole of a sphere of radius 1/2 with ∂P/∂n = P_l, from P = h_l / (k h_l')."""
    slope = spherical_jn(order, k / 2, True) - 1j * spherical_yn(order, k / 2, True)
    return -4 * np.pi * 1j ** (order + 1) / (k**2 * slope)


def error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("ka", [0.5, np.pi, 4.4934, 12])  # two are resonances of the inside
def test_boundary_elements_solve_the_radiating_sphere(ka):
    corners = tiled(trimesh.creation.icosahedron(), 12)
    boundary = bem.Boundary(corners / np.linalg.norm(corners, axis=2, keepdims=True) / 2)
    orders, k = np.arange(3), 2 * ka
    slopes = eval_legendre(orders, boundary.normals[:, 2:])
    found = bem.far_field(
        boundary, slopes, bem.surface_pressure(boundary, slopes, k), k, DIRECTIONS
    )
    exact = sphere_field(orders, k) * eval_legendre(orders, DIRECTIONS[:, 2:])
    assert max(map(error, found.T, exact.T)) < 0.03


@pytest.mark.parametrize("k", [1, np.pi * np.sqrt(3), 16])
def test_boundary_elements_recover_a_point_source_inside_a_cube(k):
    boundary, source = bem.Boundary(tiled(trimesh.creation.box(), 16)), np.array([0.1, 0.15, -0.05])
    offsets = boundary.corners.mean(axis=1) - source
    r = np.linalg.norm(offsets, axis=1, keepdims=True)
    green = np.exp(-1j * k * r) / (4 * np.pi * r)
    slopes = -(1 + 1j * k * r) * green / r**2 * (offsets * boundary.normals).sum(axis=1)[:, None]
    pressures = bem.surface_pressure(boundary, slopes, k)
    assert error(pressures, green) < 0.03
    found = bem.far_field(boundary, slopes, pressures, k, DIRECTIONS)[:, 0]
    assert error(found, -np.exp(1j * k * DIRECTIONS @ source)) < 0.03


# From ka = 0.3, by equivalent sources, through boundary elements to plane waves at ka = 46.
@pytest.mark.parametrize("modulus", [1.2e3, 3e4, 3e5, 1e6, 4.4e6, 9e6, 19e6, 26e6])
def test_the_banks_breathing_sphere_has_the_exact_pressure_in_pascals(modulus):
    sphere, point = solid("sphere"), np.array([0.15, 0, -0.2])
    ringing = excite(sphere, tap(point, -4 * point, [3, 4, 12]), 0.5, modulus, 0, 0)
    omega, surface = ringing.poles[27].imag, np.linalg.norm(sphere.displacements[0, :, 27])
    velocity = -(surface**2) * np.pi / 6  # of the surface, after 1 m/s inwards
    ka = omega / 343 * 0.25
    exact = 1.2 * 343 * velocity * (0.25 / 13) * 1j * ka / (1 + 1j * ka) * np.exp(1j * ka)
    assert ringing.amplitudes[0, 27] == pytest.approx(exact, rel=0.03 if ka < 30 else 0.06)


@pytest.mark.parametrize("modulus", [2e5, 5e6, 30e6])
def test_a_struck_sphere_sounds_by_the_angle_between_impact_and_listener(modulus):
    """The five lowest spheroidal modes sum to the pattern P_2, however the sphere is turned."""
    rng, heard, pattern = np.random.default_rng(0), [], []
    for _ in range(60):
        point, listener = (v / np.linalg.norm(v) for v in rng.standard_normal((2, 3)))
        ringing = excite(solid("sphere"), tap(point / 4, -point, 9 * listener), 0.5, modulus, 0, 0)
        heard.append(ringing.amplitudes[0, 5:10].sum())
        pattern.append(eval_legendre(2, point @ listener))
    assert error(np.array(heard), np.polyfit(pattern, heard, 1)[0] * np.array(pattern)) < 0.1


@pytest.mark.parametrize("modulus", [1e5, 5e6, 30e6])
def test_torsional_modes_are_silent(modulus):
    impact = tap([0.15, 0, -0.2], [1, 1, 1], [3, 4, 1])
    loudness = np.abs(excite(solid("sphere"), impact, 0.5, modulus, 0, 0).amplitudes[0])
    assert loudness[:5].max() < 0.01 * loudness[5:10].max()


@pytest.mark.parametrize("shape", SHAPES)
def test_plane_waves_take_over_only_at_high_ka_where_they_were_within_tolerance(shape):
    body = solid(shape)
    solved_to = body.wavenumbers[len(body.plane_wave_errors) - 1]
    assert solved_to / 2 >= 30
    # Sound crosses the torus's hole at any ka, so all of its prior is left to boundary elements.
    unused = solved_to > body.frequencies[-1] * np.sqrt(30e6) / 343
    assert unused if shape == "torus" else body.plane_wave_errors[-1] <= 1.5


@pytest.mark.parametrize("shape", SHAPES)
def test_sources_and_table_agree_where_they_meet(shape):
    body = solid(shape)
    below, above = (
        far_field(body, np.arange(60), np.full(60, k), body.directions) for k in (11.999, 12)
    )
    assert error(below, above) < 0.06


def test_past_the_table_the_closed_form_continues_it():
    cube, modes = solid("cube"), np.arange(40, 60)
    k = cube.wavenumbers[cube.reach[40] - 4]
    tabulated = far_field(cube, modes, np.full(20, k), cube.directions)
    moved = cube.displacements.transpose(2, 0, 1)[modes]
    closed = [
        plane_wave.integrate(cube.vertices, cube.triangles, m, k, cube.directions) for m in moved
    ]
    assert error(np.transpose(closed), tabulated) < 0.08


@pytest.mark.parametrize("k", [3, 300])
def test_the_closed_form_gives_a_square_pistons_sinc(k):
    vertices = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
    directions, up = np.vstack([DIRECTIONS, [0, 0, 1]]), np.tile([0, 0, 1.0], (4, 1))
    found = plane_wave.integrate(vertices, np.array([[0, 1, 2], [0, 2, 3]]), up, k, directions)
    exact = np.sinc(k * directions[:, :2] / 2 / np.pi).prod(axis=1) * (1 + directions[:, 2])
    assert error(found, exact) < 0.002


@pytest.mark.parametrize("shape", SHAPES)
def test_folding_finds_a_direction_within_three_degrees_and_keeps_the_point_on_the_solid(shape):
    body = solid(shape)
    pairs = np.stack([DIRECTIONS, body.vertices[np.arange(200)]], axis=1)
    before = np.einsum("nx,nx->n", pairs[:, 0], pairs[:, 1])
    fold(pairs, body.mirrors)
    assert (pairs[:, 0] @ body.directions.T).max(axis=1).min() > np.cos(np.radians(3.2))
    assert np.einsum("nx,nx->n", pairs[:, 0], pairs[:, 1]) == pytest.approx(before)
    assert np.linalg.norm(pairs[:, 1, None] - body.vertices, axis=2).min(axis=1).max() < 0.07
