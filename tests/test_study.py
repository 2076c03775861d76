"""Study files, and the clips that they lead to."""

import hashlib
import sys
from collections import Counter

import numpy as np
import pytest
import soundfile
from conftest import Visitor, edit, prepared, sql
from hypothesis import given
from hypothesis import strategies as st

from clonk.experiment.blocks import BLOCKS
from clonk.experiment.database import Database
from clonk.experiment.study import init_study, load_study
from clonk.stimuli.errors import InputError
from clonk.stimuli.prior import PAPER
from clonk.stimuli.render import render


def test_the_paper_template_is_section_5_1(tmp_path):
    init_study(tmp_path)
    design = prepared(tmp_path)
    for block in ("shape", "material", "height"):
        assert len(design.select("test", block)) == 52
        assert len(design.select("example", block)) == 4
    counts = Counter(pair for clip in design.select("test") for pair in clip.truths.items())
    assert [counts["material", m] for m in ("steel", "ceramic", "polystyrene", "wood")] == [13] * 4
    assert counts["height", "low"] == counts["height", "high"] == 26
    assert counts["shape-pointy", "yes"] == 26
    assert counts["shape-edge", "yes"] == counts["shape-curved", "yes"] == 29
    assert len({clip.path(tmp_path).stat().st_size for clip in design.clips.values()}) == 1


@given(st.sampled_from(list(BLOCKS)), st.integers(0, 10**6))
def test_four_examples_show_every_option(name, seed):
    examples = BLOCKS[name](PAPER).examples(4, np.random.default_rng(seed))
    for task in BLOCKS[name](PAPER).tasks:
        assert {task.answer(drop) for drop in examples} == set(task.options)


@given(st.sampled_from(["material", "height"]), st.integers(2, 90), st.integers(0, 10**6))
def test_classes_are_balanced_for_any_number_of_clips(name, count, seed):
    [task] = BLOCKS[name](PAPER).tasks
    answers = [
        task.answer(d) for d in BLOCKS[name](PAPER).tests(count, np.random.default_rng(seed))
    ]
    assert len(answers) == count
    assert np.ptp([answers.count(option) for option in task.options]) <= 1


def test_clip_files_hold_the_engines_samples_to_16_bits(study):
    for clip in prepared(study).clips.values():
        samples, rate = soundfile.read(clip.path(study))
        assert rate == 44100
        assert np.abs(samples - render(clip.drop)).max() <= 2**-16


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "clips = 4",
            "clip = 4",
            r"\[blocks.shape\], unknown setting 'clip'; did you mean 'clips'",
        ),
        ("blocks.height", "blocks.hieght", "unknown block 'hieght'; did you mean 'height'"),
        ("clips = 4", "clips = -4", "blocks.shape.clips should be greater than or equal to 2"),
        ("clips = 4", "clips = 10000000", "blocks.shape.clips should be less than or equal to"),
        ("clips = 4", 'clips = "many"', "blocks.shape.clips should be a valid integer"),
        ("seed = 2017", "", "seed is missing"),
        ("seed = 2017", "seed = ", "line 8, `seed =`: give it a value"),
        ("seed = 2017", "self = 2017", "unknown setting 'self'"),
        ("format = 1", "format = 2", "format should be 1"),
        ('["unsupervised"]', '"unsupervised"', "report.models should be a list"),
        ('"within"', "“within”", "line 5.*curly quotes"),
        ('"within"', '"within”', "curly quotes"),
        ('"within"', "within", "put text in quotes"),
        ("and material from", '"and" material from', r"each quote within the text as \\"),
        ('page.\n"""', "page.", "never closed"),
        ("# reward = 5.00", "reward = 5,00", "`reward = 5,00`: write numbers as 1234.5"),
        ("# reward = 5.00", 'reward = "5,00"', "recruit.reward should .* written as 1234.5"),
        ("# reward = 5.00", "url = https://a.example/", "put text in quotes"),
        ("# reward = 5.00", "reward = $5", "without its unit"),
        ("# reward = 5.00", "reward = .5", "as 0.5"),
        ("# reward = 5.00", 'endpoint = "x.example"', "start it with https://"),
        ("# [scene]", "[scene]\nheights = [0,9, 1,5]", "write decimals with a point"),
        ("# [scene]", "[scene]\nheights = 1.0, 2.0", "square brackets"),
        ("# [scene]", "[scene]\nheights = [1, 2\nsize = 1", "list above this line"),
        ("# [scene]", "[scene]\nnoise = −60", "plain hyphen"),
        ("# [scene]", "[scene]\nnoise = false", "scene.noise: false is no value"),
        ("# [scene]", '[scene]\nshapes = ["my\\mug.stl"]', "write / in a path"),
        ("catch_trials = 0", "catch_trials = true", "true is no value"),
        ("catch_trials = 0", "catch trials = 0", "cannot hold spaces"),
        ("seed = 2017", "seed: 2017", "write = between"),
        ("seed = 2017", "seed\u00a0= 2017", "no-break space"),
        ("seed = 2017", "seed = 2017\nseed = 1", "line 9, `seed = 1`: this is given twice"),
        ("seed = 2017", "seed = 1\nSeed = 1", "'seed' is given twice"),
        ("blocks.height", "blocks.shape", "given twice"),
        ("# size =", "size =", r"in \[recruit\], size is out of place; it belongs under \[scene\]"),
        ("[report]", '[report]\ndatabase = ""', "belongs above the first section"),
    ],
)
def test_a_mistyped_study_file_gets_one_line_that_names_the_cause(study, old, new, message):
    edit(study, old, new)
    with pytest.raises(InputError, match=message) as caught:
        load_study(study)
    assert "\n" not in str(caught.value)


def test_a_study_file_from_windows_or_in_other_case_is_the_same_study(study):
    clean, file = load_study(study).settings, study / "study.toml"
    edit(study, "blocks.shape", "Blocks.Shape")
    edit(study, "seed = 2017", 'SEED = "2017"')
    edit(study, "format = 1", 'format = "1"')
    edit(study, "catch_trials = 0", "catchTrials = false")
    edit(study, "max_focus_losses = 20", "max-focus-losses = 20.0")
    edit(study, '"link"', '"Link "\ncurrency = "usd"\nreward = "0.00"')
    file.write_text(file.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert load_study(file).settings == clean


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(study, encoding):
    file = study / "study.toml"
    file.write_text(file.read_text(encoding="utf-8") + "# café", encoding=encoding)
    with pytest.raises(InputError, match="save it as plain text in UTF-8"):
        load_study(study)


@pytest.mark.parametrize("name", ["study.toml.txt", "Study.TOML"])
def test_a_misnamed_study_file_is_pointed_out_and_never_shadowed(study, name):
    file = (study / "study.toml").rename(study / name)
    for action in (load_study, init_study):
        with pytest.raises(InputError, match=f"has {name} in place of study.toml; rename it"):
            action(str(study))
    with pytest.raises(InputError, match="a study is a folder"):
        load_study(file)


def test_postgresql_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match="PostgreSQL needs the 'postgres' extra"):
        Database(tmp_path, "postgresql:///x")


def test_init_never_replaces_a_study_file(study):
    with pytest.raises(InputError, match="already exists"):
        init_study(study)
    assert load_study(study).settings.blocks["shape"].clips == 4


def test_a_missing_or_damaged_clip_is_rendered_again(study):
    lost, damaged = prepared(study).select("test")[:2]
    lost.path(study).unlink()
    damaged.path(study).write_bytes(b"RIFF")
    prepared(study)
    for clip in (lost, damaged):
        assert hashlib.sha256(clip.path(study).read_bytes()).hexdigest() == clip.sha256


def test_a_clip_that_renders_differently_is_never_swapped_in(study):
    clip = prepared(study).select("test")[0]
    clip.path(study).unlink()
    sql(study, "UPDATE clips SET latents = json_set(latents, '$.height', 1.234)")
    with pytest.raises(InputError, match="restore it from a backup"):
        prepared(study)


def test_the_design_can_change_until_a_person_takes_part(study, client, running):
    clip = running.design.select("test")[0]
    Visitor(client, kind="simulated").answer(clip.item, clip.truths)
    edit(study, "seed = 2017", "seed = 5")
    assert clip.item not in prepared(study).clips
    assert sql(study, "SELECT count(*) FROM answers") == [(3,)]

    Visitor(client)
    with pytest.raises(InputError, match=r"begun with seed = 2017.*now has 5"):
        prepared(study)
    edit(study, "seed = 5", "seed = 2017")
    assert prepared(study) == running.design


def test_sqlite_commits_wait_for_the_disk(tmp_path):
    with Database(tmp_path) as database, database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2


def test_a_database_from_a_newer_release_or_a_broken_one_is_left_alone(study):
    sql(study, "UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(InputError, match="newer clonk"):
        Database(study)
    (study / "study.db").write_text("not a database " * 99)
    with pytest.raises(InputError, match="cannot open"):
        Database(study)
    assert (study / "study.db").read_text() == "not a database " * 99
