"""The report of a small study."""

import base64
import io
import json
import os
import re

import numpy as np
import pandas as pd
import pytest
import soundfile
from conftest import Visitor, edit, prepared

from clonk.analysis.outside import Layout
from clonk.analysis.outside_report import report_trials
from clonk.analysis.report import write_report
from clonk.experiment.simulate import simulate
from clonk.model.infer import infer
from clonk.model.own import OwnModel
from clonk.model.unsupervised import Unsupervised
from clonk.stimuli.audio import read_clip
from clonk.stimuli.errors import InputError

SAMPLER = {"models": ["unsupervised"], "listeners": False}


def always_a_low_steel_cube(samples):
    return {"shape": "cube", "material": "steel", "height": 1.1}


ONE_SHOT = {"models": {"fixed": OwnModel(always_a_low_steel_cube)}, "jobs": 1}


@pytest.fixture(autouse=True)
def in_a_users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_models_are_given_by_name_or_as_functions_and_the_report_prints_its_findings(
    study, undrawn
):
    def run(models):
        return write_report(str(study), models, jobs=1, listeners=False, resamples=100)

    report = run([always_a_low_steel_cube, "fully-supervised"])
    assert list(report.summary["models"]) == ["always_a_low_steel_cube", "fully-supervised"]
    assert repr(report).startswith("Edge: always_a_low_steel_cube was right 50% of the time")
    assert len(report.trials.query("excluded == ''")) == 2 * 20
    for models in ("fully-supervised", {"net": "fully-supervised"}):
        assert run(models).trials["response"].tolist() == report.trials["response"].tolist()[20:]
    with pytest.raises(InputError, match="two models are called <lambda>"):
        run([lambda samples: {}, lambda samples: {}])
    with pytest.raises(InputError, match="latents of the box scene"):
        run(lambda samples: {"materials": "wood"})


def test_a_change_in_a_users_model_that_its_code_does_not_show_is_noticed(
    study, undrawn, monkeypatch
):
    def listen(samples):
        return always_a_low_steel_cube(samples) | {"material": os.environ["MATERIAL"]}

    def progress(work, done, total):
        steps.append(work)

    for material, runs in (("wood", True), ("wood", False), ("steel", True)):
        monkeypatch.setenv("MATERIAL", material)
        steps = []
        trials = write_report(study, listen, None, 1, None, progress, listeners=False).trials
        assert set(trials.query("task == 'material'")["response"]) == {material}
        assert ("Running listen" in steps) == runs


def test_a_model_is_scored_only_on_the_latents_that_it_gives(study, running, undrawn):
    simulate(running.design, running.sign, running.url, 3)
    low = next(c for c in running.design.select("test", "height") if c.truths["height"] == "low")
    known = read_clip(low.path(study))

    def listen(samples):
        return {"material": "wood", "height": 1.1 if np.array_equal(samples, known) else None}

    models = [listen, always_a_low_steel_cube]
    summary = write_report(study, models, jobs=1, listeners=False, resamples=100).summary
    own = {key: task["models"].get("listen") for key, task in summary["tasks"].items()}
    assert summary["ranking"]["tasks"] == [key for key in own if own[key]] == ["material", "height"]
    assert (own["height"]["accuracy"], own["height"]["unanswered"]) == (0.25, 3)
    assert summary["findings"][0].startswith("Over Material and Height: ")
    with pytest.raises(InputError, match="no latent that the study asks about"):
        write_report(study, lambda samples: {"alpha": 1e-7}, jobs=1, listeners=False)


def test_without_responses_the_report_says_so_and_shows_the_model(study):
    report = write_report(study, jobs=1, **SAMPLER)
    summary = json.loads(report.page.with_name("summary.json").read_text())
    shapes = ["shape-edge", "shape-curved", "shape-pointy"]
    assert list(summary["tasks"]) == [*shapes, "material", "height"]
    for task in summary["tasks"].values():
        assert task["human"]["accuracy"] is task["human"]["error_consistency"] is None
        model = task["models"]["unsupervised"]
        assert model["error_consistency"] is None
        assert model["undefined"]["error_consistency"] == "no person has answered"
    assert "No person has answered yet" in report.page.read_text(encoding="utf-8")

    clips = prepared(study).select("test", "height")
    runs = [infer(read_clip(clip.path(study)), Unsupervised(sweeps=3)) for clip in clips]
    right = [
        [(state.height < 1.5) == (clip.stimulus.height < 1.5) for state in run.states]
        for clip, run in zip(clips, runs, strict=True)
    ]
    model = summary["tasks"]["height"]["models"]["unsupervised"]
    assert model["accuracy_by_sweep"] == [sum(sweep) / 4 for sweep in zip(*right, strict=True)]
    assert model["accuracy"] == model["accuracy_by_sweep"][-1]

    stem = report.page.parent / "figures" / "height-accuracy-by-sweep"
    assert pd.read_csv(stem.with_suffix(".csv"))["value"].tolist() == model["accuracy_by_sweep"]
    points = re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", stem.with_suffix(".pdf").read_bytes())[1]
    assert float(points) * 25.4 / 72 == pytest.approx(88)
    assert len(list(stem.parent.iterdir())) == 3 * len(summary["figures"])
    write_report(study, listeners=False, **ONE_SHOT)
    assert not list(stem.parent.glob("*sweep*"))


def test_people_are_scored_as_they_answered_and_apart_from_simulated_ones(
    study, client, running, undrawn
):
    clips = {c.truths["material"]: c for c in running.design.select("test", "material")}
    for responses in (
        ["steel", "steel", "wood", "wood"],
        ["steel", "steel", "polystyrene", "wood"],
    ):
        visitor = Visitor(client)
        for clip, response in zip(clips.values(), responses, strict=True):
            visitor.answer(clip.item, {"material": response})
    simulate(running.design, running.sign, running.url, 3)
    report = write_report(study, listeners=False, **ONE_SHOT)
    material = report.summary["tasks"]["material"]
    assert material["human"]["accuracy"] == 5 / 8
    assert material["human"]["confusion"] == [
        [2, 0, 0, 0],
        [2, 0, 0, 0],
        [0, 0, 1, 1],
        [0, 0, 0, 2],
    ]
    assert material["human"]["error_consistency"] == pytest.approx((0.75 - 0.5) / (1 - 0.5))
    assert material["models"]["fixed"]["error_consistency"] == pytest.approx((0.5 + 0.2) / 2)
    assert material["simulated"]["answers"] == 12
    assert report.summary["participants"]["human"] == {
        "observers": 2,
        "finished": 0,
        "answers": 8,
        "excluded": {},
    }
    assert report.summary["ranking"]["answers"] == 8
    assert "8 answers from 2 people" in report.summary["methods"]
    page = report.page.read_text(encoding="utf-8")
    assert "Few people have answered" in page
    assert set(report.trials["kind"]) == {"human", "simulated", "model"}

    # Both people were right on wood and the model was wrong, and the page plays what they heard.
    assert material["disagreements"][0]["item"] == clips["wood"].item
    sound = base64.b64decode(re.search(r"audio/flac;base64,([^\"]+)", page)[1])
    assert np.array_equal(
        soundfile.read(io.BytesIO(sound))[0], read_clip(clips["wood"].path(study))
    )


def test_a_studys_trial_table_gives_the_same_numbers_as_the_study(study, running, tmp_path):
    simulate(running.design, running.sign, running.url, 4)
    report = write_report(study, resamples=200, **ONE_SHOT)
    assert list(report.summary["models"]) == ["fixed", "human-like", "baseline"]
    again = report_trials(report.trials, tmp_path / "again", Layout(repeats=True), resamples=200)
    keys = ["task", "observer", "statistic"]
    # A table holds neither the order of the options nor the listeners' probabilities.
    first, second = (
        r.scores.query("statistic != 'bits' or observer == 'fixed'").set_index(keys)["value"]
        for r in (report, again)
    )
    pd.testing.assert_series_equal(first.sort_index(), second.sort_index())
    for figure in report.summary["figures"]:
        drawn = (study / "report/figures" / f"{figure}.svg").read_text(encoding="utf-8")
        assert "imulated participants" in drawn


def test_answers_to_an_earlier_design_are_counted_and_not_scored(study, running, undrawn):
    simulate(running.design, running.sign, running.url, 1)
    edit(study, "seed = 2017", "seed = 5")
    summary = write_report(study, listeners=False, **ONE_SHOT).summary
    assert summary["answers_to_other_designs"] == 20
    assert summary["participants"]["simulated"]["answers"] == 0


def test_the_cache_follows_clips_and_settings_and_changes_no_file(study):
    def run(**settings):
        steps = []
        write_report(study, ["unsupervised"], progress=lambda *s: steps.append(s[0]), **settings)
        files = {file: file.read_bytes() for file in study.glob("report/**/*.*")}
        return (
            max(steps.count("Running unsupervised") - 1, 0),
            "Teaching the listeners" in steps,
            files,
        )

    count, taught, files = run(jobs=2)
    assert (count, taught) == (12, True)
    first, second, *_ = study.glob("models/*/*.json")
    first.unlink()
    second.write_text("{")
    assert run(jobs=1) == (2, False, files)
    next(study.glob("models/listeners*")).write_text("cut short")
    assert run(jobs=1, sweeps=2)[:2] == (12, True)
