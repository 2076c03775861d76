"""The report of a small study."""

import json

import pytest
from conftest import Visitor, edit, prepared

from clonk.analysis.report import write_report
from clonk.experiment.simulate import simulate
from clonk.model.infer import infer
from clonk.model.unsupervised import Unsupervised
from clonk.stimuli.audio import read_clip


def test_without_responses_the_report_says_so_and_shows_the_model(study):
    report = write_report(study, jobs=1)
    summary = json.loads(report.page.with_name("summary.json").read_text())
    assert list(summary["tasks"]) == [
        "shape-edge",
        "shape-curved",
        "shape-pointy",
        "material",
        "height",
    ]
    for task in summary["tasks"].values():
        assert task["human"]["accuracy"] is task["human"]["error_consistency"] is None
        assert task["models"]["unsupervised"]["error_consistency"] is None
    assert "No person has answered yet" in report.page.read_text(encoding="utf-8")

    clips = prepared(study).select("test", "height")
    runs = [infer(read_clip(clip.path(study)), Unsupervised(sweeps=3)) for clip in clips]
    right = [
        [(state.height < 1.5) == (clip.drop.height < 1.5) for state in run.states]
        for clip, run in zip(clips, runs, strict=True)
    ]
    model = summary["tasks"]["height"]["models"]["unsupervised"]
    assert model["accuracy_by_sweep"] == [sum(sweep) / 4 for sweep in zip(*right, strict=True)]
    assert model["accuracy"] == model["accuracy_by_sweep"][-1]


def test_people_are_scored_as_they_answered_and_apart_from_simulated_ones(study, client, running):
    clips = {c.truths["material"]: c.item for c in running.design.select("test", "material")}
    for responses in (
        ["steel", "steel", "wood", "wood"],
        ["steel", "steel", "polystyrene", "wood"],
    ):
        visitor = Visitor(client)
        for item, response in zip(clips.values(), responses, strict=True):
            visitor.answer(item, {"material": response})
    simulate(running.design, running.sign, running.url, 3)
    report = write_report(study, jobs=1)
    material = report.summary["tasks"]["material"]
    assert material["human"]["accuracy"] == 5 / 8
    assert material["human"]["confusion"] == [
        [2, 0, 0, 0],
        [2, 0, 0, 0],
        [0, 0, 1, 1],
        [0, 0, 0, 2],
    ]
    assert material["human"]["error_consistency"] == pytest.approx((0.75 - 0.5) / (1 - 0.5))
    assert material["simulated"]["answers"] == 12
    assert report.summary["participants"]["human"] == {
        "observers": 2,
        "finished": 0,
        "answers": 8,
        "excluded": {},
    }
    assert "Few people have answered" in report.page.read_text(encoding="utf-8")
    assert set(report.trials["kind"]) == {"human", "simulated", "model"}


def test_answers_to_an_earlier_design_are_counted_and_not_scored(study, running):
    simulate(running.design, running.sign, running.url, 1)
    edit(study, "seed = 2017", "seed = 5")
    summary = write_report(study, sweeps=1, jobs=1).summary
    assert summary["answers_to_other_designs"] == 20
    assert summary["participants"]["simulated"]["answers"] == 0


def test_the_cache_follows_clips_and_settings_and_changes_no_number(study):
    def run(**settings):
        steps = []
        page = write_report(study, progress=lambda *step: steps.append(step), **settings).page
        return len(steps[1:]), page.read_bytes()

    count, page = run(jobs=2)
    assert count == 12
    assert run(jobs=1) == (0, page)
    first, second, *_ = study.glob("models/*/*.json")
    first.unlink()
    second.write_text("{")
    assert run(jobs=1) == (2, page)
    assert run(jobs=1, sweeps=2)[0] == 12
