"""A user's function as a model, and the paper's Table 3."""

import inspect
import json
import textwrap
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from conftest import clonk, edit
from matplotlib.image import imread

from clonk.analysis.report import write_report
from clonk.analysis.table3 import as_text, scores, table3
from clonk.model.infer import infer
from clonk.model.own import OwnModel
from clonk.model.registry import model_named
from clonk.stimuli.audio import write_clip
from clonk.stimuli.errors import InputError
from clonk.stimuli.prior import choose_drop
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


def test_a_function_that_gives_too_little_is_told_what_is_missing(mine):
    with pytest.raises(InputError, match="gave no height"):
        infer(np.arange(9000.0), OwnModel(lambda samples: {"shape": "cube", "material": "wood"}))
    with pytest.raises(InputError, match=r"cannot be loaded.*hear"):
        model_named(f"{mine}:hear")


def test_the_scores_are_on_the_papers_scale():
    truths = [replace(choose_drop(seed), height=1.25, alpha=1e-8, beta=2) for seed in range(4)]
    found = [replace(drop, height=1.5, alpha=1e-5, beta=4) for drop in truths]
    found[0] = replace(found[0], shape="sphere" if truths[0].shape != "sphere" else "cube")
    values = {row["latent"]: row["value"] for row in scores(truths, found)}
    expected = {"shape": 0.75, "modulus": 1, "height": 0.25, "alpha": 4, "beta": 0.16}
    assert values == pytest.approx(expected | {"restitution": 0})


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
