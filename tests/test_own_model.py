"""A user's function as a model, and the paper's Table 3."""

import importlib
import inspect
import json
import sys
import textwrap
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import clonk, edit
from matplotlib.image import imread

from clonk.analysis import runs
from clonk.analysis.report import write_report
from clonk.analysis.table3 import as_text, scores, table3
from clonk.model.infer import infer, infer_files
from clonk.model.own import OwnModel
from clonk.model.registry import model_named
from clonk.model.verdict import as_record
from clonk.stimuli.audio import read_clip, write_clip
from clonk.stimuli.errors import InputError
from clonk.stimuli.materials import Material
from clonk.stimuli.prior import Prior, choose_drop
from clonk.stimuli.render import render

TIMER = """
import numpy as np
from my_constants import G

def listen(samples):
    fall = np.argmax(abs(samples) > 0.01) / 44100
    return {"shape": "sphere", "material": "%s", "height": 0.25 + G * fall**2 / 2}
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "my_constants.py").write_text("G = 9.81")
    (tmp_path / "mine.py").write_text(TIMER % "wood")
    return tmp_path / "mine.py"


def test_one_function_in_a_file_is_a_model_for_the_command(mine, tmp_path):
    for name, height in {"a.wav": 1.2, "b.wav": 1.8}.items():
        write_clip(tmp_path / name, render(choose_drop(shape="sphere", height=height)))
    heard = clonk("infer", "a.wav", "b.wav", "--model", "mine.py:listen", "--json", cwd=tmp_path)
    records = list(map(json.loads, heard.stdout.splitlines()))
    assert [record["height"] for record in records] == pytest.approx([1.2, 1.8], abs=0.02)
    assert records[0]["material"] == "wood"


def test_a_report_scores_it_and_an_edit_is_never_hidden_by_the_cache(mine, study):
    for material in ("wood", "steel"):
        mine.write_text(TIMER % material)
        trials = write_report(study, [f"{mine}:listen"], jobs=1, listeners=False).trials
        assert set(trials.query("kind == 'model' and task == 'material'")["response"]) == {material}


RETRAINED = """
from dataclasses import dataclass
from pathlib import Path
from tuning import HEIGHT

def listen(samples):
    material = (Path(__file__).parent / "weights" / "learned.txt").read_text()
    return {"shape": "cube", "material": material, "height": HEIGHT}

@dataclass
class Listener:
    def __call__(self, samples):
        return listen(samples)
"""


@pytest.mark.parametrize("how", ["named", "imported", "object"])
def test_no_cached_result_outlives_a_models_helpers_or_weights(how, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_answers_as_before", lambda *_: True)  # the key alone must do it
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "retrained.py").write_text(RETRAINED)
    write_clip(tmp_path / "a.wav", np.linspace(0, 0.5, 9000))

    def heard():
        model = model_named(f"{tmp_path}/retrained.py:listen") if how == "named" else None
        if model is None:
            module = importlib.import_module("retrained")
            model = module.listen if how == "imported" else module.Listener()
        [result] = runs.run_on_files([tmp_path / "a.wav"], tmp_path, "mine", model, jobs=1)
        return result.estimate.material, result.estimate.height

    def unload():
        for name in ("tuning", "retrained"):
            sys.modules.pop(name, None)

    for material, height in [("wood", 1.2), ("steel", 1.2), ("steel", 1.75)]:
        (tmp_path / "tuning.py").write_text(f"HEIGHT = {height}")
        if height == 1.2:
            (tmp_path / "weights/learned.txt").write_text(material)
        if how != "named":
            heard()  # with the code that is still loaded
            unload()
        assert heard() == (material, height)
    shelves = set((tmp_path / "models").iterdir())
    heard()
    unload()
    assert set((tmp_path / "models").iterdir()) == shelves


def test_a_notebooks_function_and_one_beside_the_study_file_need_no_wrapping(study):
    def listen(samples):
        return {"shape": "cube", "material": "steel", "height": 1.9}

    assert infer(np.arange(9000.0), listen).estimate.height == 1.9
    report = write_report(study, {"mine": listen}, jobs=1, listeners=False)
    assert report.summary["tasks"]["height"]["models"]["mine"]["accuracy"] == 0.5
    (study / "beside.py").write_text(textwrap.dedent(inspect.getsource(listen)))
    edit(study, '["unsupervised"]', '["beside.py:listen"]')
    summary = write_report(study, jobs=1, listeners=False).summary
    assert summary["tasks"]["height"]["models"]["beside.py:listen"]["accuracy"] == 0.5


def test_a_function_that_cannot_be_sent_to_workers_runs_here_unless_jobs_are_asked_for(tmp_path):
    write_clip(file := tmp_path / "a.wav", np.linspace(0, 0.5, 9000))
    lock = threading.Lock()

    def listen(samples):
        with lock:
            return {"height": 1.5}

    assert [result.estimate.height for result in infer_files([file] * 2, listen)] == [1.5, 1.5]
    with pytest.raises(InputError, match="use one job"):
        list(infer_files([file] * 2, listen, jobs=2))


def test_a_function_claims_only_what_it_gives_and_can_name_a_studys_own_material():
    def record(said):
        return as_record(infer(np.arange(9000.0), lambda samples: said))

    claimed = {name: value for name, value in record({"height": 1.5}).items() if value}
    assert claimed == {"height": 1.5}
    wooden = record({"shape": "Cube", "material": "Wood"})
    assert (wooden["shape"], wooden["material"], wooden["beta"]) == ("cube", "wood", None)
    glass = Prior(materials={"glass": Material(28e6, 1e-7, 3, 0.7)})
    heard = infer(np.arange(9000.0), OwnModel(lambda samples: {"material": "glass"}, glass))
    assert heard.estimate.specific_modulus == 28e6


def test_a_function_that_cannot_be_used_is_told_why(mine):
    for said, cause in [
        ({"height": None}, "none of shape"),
        ({"shape": "cube", "heigth": 1}, "did you mean 'height'"),
        ({"height": "low"}, "numbers"),
        ({"material": "steel", "alpha": 1e-6, "beta": 20}, "steel, but constants nearer to"),
        (3, "3"),
    ]:
        with pytest.raises(InputError, match=cause):
            infer(np.arange(9000.0), lambda samples, said=said: said)
    with pytest.raises(InputError, match=r"cannot be loaded.*hear"):
        model_named(f"{mine}:hear")


def test_the_scores_are_on_the_papers_scale():
    truths = [replace(choose_drop(seed), height=1.25, alpha=1e-8, beta=2) for seed in range(4)]
    found = [replace(drop, height=1.5, alpha=1e-5, beta=4) for drop in truths]
    found[0] = replace(found[0], shape="sphere" if truths[0].shape != "sphere" else "cube")
    values = {row["latent"]: row["value"] for row in scores(truths, found)}
    expected = {"shape": 0.75, "modulus": 1, "height": 0.25, "alpha": 4, "beta": 0.16}
    assert values == pytest.approx(expected | {"restitution": 0})


def test_table3_scores_only_what_a_model_claims(tmp_path):
    table = table3(tmp_path, {"timer": lambda samples: {"height": 1.5}}, clips=2)
    assert table["latent"].tolist() == ["height"]
    header, values, _ = as_text(table).splitlines()
    assert len(values) == header.index("height") + len("height")
    with pytest.raises(InputError, match="of the box"):
        table3(tmp_path, {"box": lambda samples: {"materials": "wood"}}, clips=2)


def test_python_takes_names_paths_and_nothing_that_would_wrap_around(tmp_path):
    write_clip(file := str(tmp_path / "a.wav"), render(choose_drop(shape="cone")))
    [listed] = infer_files(file, "fully-supervised")
    assert infer(file, "fully-supervised").latents == listed.latents
    assert listed.latents["shape"] == "cone"
    assert model_named("tally") == model_named(scene="box")
    with pytest.raises(InputError, match="between -1 and 1"):
        write_clip(file, np.arange(9, dtype=np.int16))
    write_clip(file, np.array([1.0, -1.0]))
    assert read_clip(file) == pytest.approx([1, -1], abs=1e-4)


def test_table3_has_each_stage_beside_the_papers_and_draws_its_figures(tmp_path):
    models = {name: model_named(name, 2) for name in ("unsupervised", "fully-supervised")}
    table = table3(tmp_path, models, clips=8, sampled_clips=3, jobs=1)
    shapes = table[table["latent"] == "shape"]
    assert shapes[["stage", "clips", "paper"]].values.tolist() == [
        ["initial", 3, 0.08],
        ["final", 3, 0.54],
        ["final", 8, 0.98],
    ]
    assert shapes["value"].iloc[-1] == 1
    assert "54.0%" in as_text(table)
    assert pd.read_csv(tmp_path / "table3.csv")["value"].tolist() == pytest.approx(
        table["value"].tolist()
    )
    assert all(imread(tmp_path / f"figure{n}.png").std() > 0.05 for n in (4, 5))
