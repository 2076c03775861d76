"""Users' meshes and materials, from the file to the report."""

import shutil

import numpy as np
import pytest
import trimesh
from conftest import Visitor, clonk, connected, edit, prepared

from clonk.analysis.report import write_report
from clonk.experiment.simulate import simulate
from clonk.experiment.study import load_study
from clonk.server import serving
from clonk.stimuli.audio import write_clip
from clonk.stimuli.bank import build_bank, solid
from clonk.stimuli.errors import InputError
from clonk.stimuli.mesh_file import read_surface
from clonk.stimuli.meshing import tetrahedra
from clonk.stimuli.modes import solve_modes
from clonk.stimuli.prior import choose_drop
from clonk.stimuli.radiation import far_field
from clonk.stimuli.render import render
from clonk.stimuli.shapes import SHAPES
from clonk.stimuli.solid import Solid

SCENE = """
[scene]
shapes = [{ shape = "My ring.stl", edge = false, curved = true, pointy = false }, "Cube"]
materials = ["Glass", "resin"]
size = 0.1
heights = [0.15, 0.35]
setting = "tabletop"

[materials.glass]
youngs_modulus = 6.2e10
density = 2600
alpha = 1e-7
beta = 1
restitution = 0.7

[materials.resin]
youngs_modulus = 3e9
density = 1200
alpha = 1e-6
beta = 20
restitution = 0.6

[report]"""


def askew(mesh):
    """As a CAD program might save it: in millimetres, turned, and far from the origin."""
    turn = trimesh.transformations.euler_matrix(0.3, 0.7, 1.1)
    return mesh.apply_scale(80).apply_transform(turn).apply_translation([500, -20, 3])


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    """The bank's torus as a file, in millimetres, solved with fewer elements."""
    file, steps = tmp_path_factory.mktemp("mesh") / "My ring.stl", []
    trimesh.creation.torus(33, 17, 48, 24).export(file)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("clonk.stimuli.solve.MOST_MESH_ELEMENTS", 1200)
        drop = choose_drop(shape=file, progress=lambda *step: steps.append(step))
    assert len(steps) > 10
    assert steps[-1] == ("Solving My ring.stl", 100, 100)
    write_clip(file.with_name("a.wav"), render(drop))
    return file


@pytest.fixture
def own_study(study, ring):
    shutil.copy(ring, study)
    edit(study, "\n[report]", SCENE)
    return study


def test_a_concave_mesh_gives_the_modes_and_radiation_of_the_same_primitive(ring):
    own, exact = solid("ring", mesh=str(ring)), solid("torus")
    assert own.frequencies == pytest.approx(exact.frequencies, rel=0.015)
    assert own.inertia == pytest.approx(exact.inertia, rel=0.015)
    directions = own.directions[np.argsort(own.directions[:, 2])[::5]]
    folded = np.c_[np.hypot(*directions[:, :2].T), 0 * directions[:, 0], abs(directions[:, 2])]
    for k in (5, 20, 50):  # the lowest two modes together radiate alike all round the axis
        powers = [
            (np.abs(far_field(body, np.arange(2), np.full(2, k), ways)) ** 2).sum()
            for body, ways in ((own, directions), (exact, folded))
        ]
        assert powers[0] == pytest.approx(powers[1], rel=0.1)


def test_a_mesh_is_solved_once_whatever_it_is_called(ring, tmp_path):
    again = clonk(
        "render", "-o", tmp_path / "a.wav", "--shape", shutil.copy(ring, tmp_path / "B.STL")
    )
    assert again.stderr == ""
    assert (tmp_path / "a.wav").read_bytes() == ring.with_name("a.wav").read_bytes()


@pytest.mark.parametrize("name", ["a.stl", "a.obj", "a.ply", "inside-out.obj", "mixed.stl"])
def test_every_format_and_winding_gives_the_same_solid(tmp_path, name):
    box = askew(trimesh.creation.box([3, 2, 1]))
    flipped = {"inside-out.obj": slice(None), "mixed.stl": slice(0, 9, 2)}.get(name, slice(0))
    box.faces[flipped] = box.faces[flipped, ::-1]
    box.export(tmp_path / name)
    surface = read_surface(tmp_path / name)
    vertices = surface.vertices * box.extents.max() / 240  # the size is along the file's axes
    assert np.ptp(vertices, axis=0) == pytest.approx([1, 2 / 3, 1 / 3], rel=1e-4)
    assert np.linalg.det(vertices[surface.triangles]) == pytest.approx(1 / 9, rel=1e-3)


def bad_meshes():
    box = trimesh.creation.box()
    return {
        "is open: 3 edges": trimesh.Trimesh(box.vertices, box.faces[1:]),
        "is flat": trimesh.Trimesh(box.vertices * [1, 1, 0], box.faces, process=False),
        "too thin": trimesh.creation.box([1, 1, 0.001]),
        "2 separate surfaces": box + box.copy().apply_translation([3, 0, 0]),
        "simplify it to 500000": trimesh.Trimesh(
            box.vertices, np.tile(box.faces, (42_000, 1)), process=False
        ),
        "holds no triangles": trimesh.Trimesh(),
    }


@pytest.mark.parametrize(("cause", "mesh"), bad_meshes().items())
def test_a_mesh_that_is_no_solid_is_refused_with_the_cause(tmp_path, cause, mesh):
    mesh.export(tmp_path / "bad.stl")
    with pytest.raises(InputError, match=rf"bad\.stl: .*{cause}"):
        choose_drop(shape=tmp_path / "bad.stl")


@pytest.mark.parametrize("name", ["a.stl", "a.obj", "a.ply"])
@pytest.mark.parametrize("contents", [b"", b"a shopping list\n", bytes(range(256))])
def test_a_file_that_is_no_mesh_is_refused(tmp_path, name, contents):
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(InputError, match=r"no triangles|cannot be read"):
        choose_drop(shape=tmp_path / name)


def test_another_poissons_ratio_gives_lambs_frequencies_for_it():
    modes = solve_modes(tetrahedra(SHAPES["sphere"].geometry()), 0.25, 28)
    exact = np.repeat([2.50113, 2.63987, 3.42453, 3.86470, 3.91634, 4.44000], [5, 5, 3, 7, 7, 1])
    assert modes.frequencies / 2 * np.sqrt(2.5) == pytest.approx(exact, rel=1e-3)


def test_a_materials_poissons_ratio_reaches_its_drops(own_study):
    edit(own_study, "6.2e10\ndensity", "6.2e10\npoisson_ratio = 0.2\ndensity")
    loaded = load_study(own_study)
    drops = loaded.blocks["material"].tests(8, np.random.default_rng(0))
    assert {(d.density, d.body.poisson_ratio) for d in drops} == {(2600, 0.2), (1200, 0.3)}
    assert {drop.body for drop in drops} == set(loaded.prior.bodies())


def test_building_resumes_by_leaving_finished_shapes_alone(tmp_path):
    solid("cube").save(tmp_path / "cube.npz")
    assert build_bank(tmp_path, ["cube"]) == 0
    assert np.array_equal(Solid.load(tmp_path / "cube.npz").table, solid("cube").table)


def test_a_study_of_own_objects_runs_to_its_report_and_can_be_moved(own_study, tmp_path):
    with (
        serving(own_study) as running,
        connected(own_study, running.url) as client,
    ):
        script = client.get("api/study")
        assert str(own_study) not in script.text
        assert script.json()["blocks"][1]["tasks"][0]["options"] == ["glass", "resin"]
        assert len(client.get("api/shapes/My ring.stl").json()["faces"]) > 100
        simulate(running.design, running.sign, running.url, 2)
        Visitor(client)
    for clip in running.design.select("test", "height"):
        assert clip.truths["height"] == ("low" if clip.drop.height < 0.25 else "high")
    assert {clip.drop.shape for clip in running.design.select("test")} == {"My ring.stl", "cube"}

    moved = own_study.rename(tmp_path / "moved")
    shutil.rmtree(moved / "clips")
    assert prepared(moved).clips.keys() == running.design.clips.keys()
    report = write_report(moved, jobs=1)
    assert report.summary["tasks"]["material"]["simulated"]["answers"] == 8
    heard = report.trials.query("kind == 'model' and task == 'material'")
    assert set(heard["response"]) == {"glass", "resin"}

    trimesh.creation.box().export(moved / "My ring.stl")
    with pytest.raises(InputError, match=r"the digest of My ring\.stl"):
        prepared(moved)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", edge = false", "", "needs the attributes of My ring.stl"),
        ("My ring.stl", "lost.stl", "there is no mesh at"),
        ('"Cube"', '"cub"', "did you mean 'cube'"),
        ('"Glass", "resin"', '"glas", "resin"', "did you mean 'glass'"),
        ('"Glass", "resin"', '"glass"', "at least two"),
        ("[materials.resin]", '[materials."=1+1"]', "not start with"),
        ("3e9", "3", r"\[materials.resin\], specific_modulus must be between"),
        ("density = 1200", "density = 1200\npoisson_ratio = 0.5", "poisson_ratio must be between"),
        ("[0.15, 0.35]", "[0.05, 0.35]", "clears the floor"),
        ('"tabletop"\n', '"table"\n', "did you mean 'tabletop'"),
    ],
)
def test_a_mistaken_scene_is_named(own_study, old, new, message):
    edit(own_study, old, new)
    with pytest.raises(InputError, match=message):
        load_study(own_study)
