"""The box template, from its file to its report."""

import re
import shutil
from collections import Counter

import numpy as np
import pytest
from conftest import Visitor, connected, edit, prepared, sql

from clonk.analysis.report import write_report
from clonk.experiment.simulate import simulate
from clonk.experiment.study import init_study, load_study
from clonk.stimuli.box.motion import generated_capture
from clonk.stimuli.errors import InputError


def test_people_are_taught_single_balls_and_tested_on_every_mixture_equally(tmp_path):
    study, rng = init_study(tmp_path, "box"), np.random.default_rng(0)
    assert list(study.blocks) == ["balls-1", "balls-2", "balls-3"]
    for (name, block), (sets, each) in zip(
        study.blocks.items(), [(4, 3), (10, 3), (20, 2)], strict=True
    ):
        [task] = block.tasks
        taught = [task.answer(shake) for shake in block.examples(4, rng)]
        assert taught == ["aluminum", "bronze", "polystyrene", "wood"]
        truths = Counter(map(task.answer, block.tests(study.settings.blocks[name].clips, rng)))
        assert truths == dict.fromkeys(task.options, each)
        assert len(truths) == sets


def test_the_report_compares_people_and_models_by_number_of_balls(box_study):
    with connected(box_study) as client:
        simulate(client.design, client.sign, str(client.base_url), 2)
        visitor = Visitor(client)
        for item in visitor.items:
            [(task, truth)] = client.design.clips[item].truths.items()
            first, *rest = truth.split("+")
            wrong = "wood" if first != "wood" else "bronze"
            assert visitor.answer(item, {task: f"{truth}+wood"}).status_code == 400
            visitor.answer(item, {task: "+".join(sorted([wrong, *rest]))}).raise_for_status()
        assert visitor.place()["stage"] == "finished"
    tasks = write_report(box_study, jobs=1, listeners=False).summary["tasks"]
    for balls in (1, 2, 3):
        task = tasks[f"balls-{balls}"]
        assert task["human"]["accuracy"] == 0
        assert task["human"]["credit"] == pytest.approx(1 - 1 / balls)
        assert task["simulated"]["answers"] == 4
        assert task["models"]["tally"]["credit"] == 1


def test_a_study_with_its_own_motion_can_move_and_cannot_change_once_begun(box_study, tmp_path):
    capture = generated_capture()
    rows = np.c_[capture.times, 0.8 * capture.positions, capture.quaternions]
    np.savetxt(
        box_study / "shake.csv", rows, "%.6f", ",", header="time,x,y,z,qx,qy,qz,qw", comments=""
    )
    usual = prepared(box_study)
    edit(box_study, '# motion = "shake.csv"', r"motion = '.\shake.csv'")
    with connected(box_study) as client:
        Visitor(client)
    assert not usual.clips.keys() & client.design.clips.keys()
    assert str(tmp_path) not in str(sql(box_study, "SELECT latents FROM clips"))

    moved = shutil.move(box_study, tmp_path / "moved")
    lost = client.design.select("test")[0].path(moved)
    lost.unlink()
    assert prepared(moved).clips.keys() == client.design.clips.keys()
    assert lost.exists()
    (moved / "shake.csv").write_text((moved / "shake.csv").read_text().replace("0.000", "0.001"))
    with pytest.raises(InputError, match=r"the digest of ..shake\.csv"):
        prepared(moved)


def test_a_task_of_ones_own_can_ask_for_any_latent_of_the_box(box_study):
    asked = '[blocks.count]\nquestion = "How many?"\nlatent = "balls"\noptions = ["1", "3"]'
    edit(box_study, "[blocks.balls-3]", asked)
    block = load_study(box_study).blocks["count"]
    shakes = block.tests(6, np.random.default_rng(0))
    assert [len(shake.materials) for shake in shakes] == [1, 3] * 3
    assert [block.tasks[0].answer(shake) for shake in shakes] == ["1", "3"] * 3


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('kind = "box"', "", 'balls-1 needs kind = "box" under [scene]'),
        ('kind = "box"', 'kind = "bocks"', "unknown kind 'bocks'"),
        ('kind = "box"', 'kind = "box"\nsize = 1', "in [scene], unknown setting 'size'"),
        ('kind = "box"', 'Kind = "Box"\nnoise = "loud"', "scene.noise should be a valid number"),
        ('kind = "box"', 'kind = "box"\nmotion = "no.csv"', "there is no motion at"),
        ("blocks.balls-3", "blocks.balls-6", "unknown block 'balls-6'"),
        ("blocks.balls-3", "blocks.height", 'height needs kind = "drop"'),
        (
            "[blocks.balls-3]",
            '[blocks.x]\nquestion = "?"\nlatent = "beta"\noptions = ["a", "b"]',
            "unknown latent 'beta'",
        ),
    ],
)
def test_a_mistake_in_the_file_is_named(box_study, old, new, said):
    edit(box_study, old, new)
    with pytest.raises(InputError, match=re.escape(said)):
        load_study(box_study)
