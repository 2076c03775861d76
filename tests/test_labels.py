"""Blocks of an experimenter's recordings, labelled by their folders or by a table."""

import csv
import hashlib
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from conftest import Visitor, connected, edit, prepared

from clonk.experiment.clips import draw_stimuli
from clonk.experiment.study import load_study
from clonk.stimuli.dataset import write_dataset
from clonk.stimuli.errors import InputError

BIRDS = [(f"{bird}/{n}.wav", bird) for bird in ("Lark", "Owl") for n in range(5)]
CLEAN = "file,label\n" + "".join(f"{file},{label}\n" for file, label in BIRDS)
STUDY = """
title = "Birds"
seed = 1
consent = "Yes."

[blocks.birds]
question = "Which bird?"
recordings = "sounds/birds.csv"
clips = 4
examples = 2
"""


@pytest.fixture
def birds(tmp_path):
    for number, (file, _) in enumerate(BIRDS):
        path = tmp_path / "sounds" / file
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.sin(np.arange(2000) * (number + 1) / 20) / 2, 44100)
    (tmp_path / "sounds/birds.csv").write_text(CLEAN)
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path


def played(folder):
    return [(s.file, s.label) for block, _, s in draw_stimuli(load_study(folder)) if block]


def test_folders_keep_the_design_and_the_clips_that_stored_studies_have(birds):
    edit(birds, "sounds/birds.csv", "sounds")
    whole = b"".join(label.encode() + (birds / "sounds" / f).read_bytes() for f, label in BIRDS)
    assert load_study(birds).design() == {
        "blocks": "birds",
        "blocks.birds.clips": 4,
        "blocks.birds.examples": 2,
        "seed": 1,
        "the digest of sounds": hashlib.sha256(whole).hexdigest()[:16],
    }
    drawn = ["Lark/0", "Owl/0", "Lark/3", "Owl/4", "Lark/1", "Owl/3"]
    assert [file for file, _ in played(birds)] == [f"sounds/{name}.wav" for name in drawn]


def test_a_table_plays_what_folders_with_the_same_labels_play(birds):
    from_table = played(birds)
    edit(birds, "sounds/birds.csv", "sounds")
    assert from_table == played(birds)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", " ; ").replace("file ; label", "File ; LABEL"), "utf-8"),
        ("Our birds,\n\n" + CLEAN.replace("\nOwl/0", "\n,\nOwl/0") + "\n\n", "utf-8"),
        (CLEAN.replace("/", "\\").replace("\nLark", "\n.\\Lark"), "utf-8"),
        ("label,note,file\n" + "".join(f'{b},"a, b",{f}\n' for f, b in BIRDS[::-1]), "utf-8"),
        (CLEAN + "Owl/3.wav,Owl\n./Owl/4.wav,Owl\n", "utf-8"),
    ],
)
def test_a_table_as_people_save_it_is_the_same_design(birds, text, encoding):
    clean = load_study(birds).design(), played(birds)
    (birds / "sounds/birds.csv").write_bytes(text.encode(encoding))
    edit(birds, '"sounds/birds.csv"', r"'sounds\birds.csv'")
    assert (load_study(birds).design(), played(birds)) == clean


def test_a_workbook_and_another_column_give_the_same_clips(birds):
    clean = played(birds)
    table = pd.DataFrame(BIRDS, columns=["File", "Bird name"])
    table.to_excel(birds / "sounds/birds.xlsx", startrow=2)
    edit(birds, 'birds.csv"', 'birds.xlsx"\nlabel_column = "bird name"')
    assert played(birds) == clean


def test_labels_that_look_the_same_are_one_option(birds):
    table = CLEAN.replace("1.wav,Owl", "1.wav,Hibou\u00a0de\u0301gage\u0301")
    (birds / "sounds/birds.csv").write_text(table.replace(",Owl", ",Hibou dégagé"), "utf-8")
    assert load_study(birds).blocks["birds"].tasks[0].options == ("Hibou dégagé", "Lark")


def test_options_choose_order_and_spell_the_labels(birds):
    table = CLEAN.replace("1.wav,Owl", "1.wav,OWL").replace("4.wav,Lark", "4.wav,unsure")
    (birds / "sounds/birds.csv").write_text(table)
    edit(birds, "clips = 4", 'clips = 6\noptions = ["owl", "lark"]')
    assert [label for _, label in played(birds)] == ["owl", "lark"] * 4
    assert all(f"/{label}/" in file.lower() for file, label in played(birds))
    assert "sounds/Lark/4.wav" not in dict(played(birds))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Owl/1.wav", "Owl/9.wav", r"birds.csv, row 8: there is no recording at .*Owl/9.wav"),
        ("Owl/1.wav", "Owl/1", r"row 8: .* did you mean .*Owl/1.wav\?"),
        ("Owl/1.wav", "owl/1.wav", r"row 8: .* did you mean .*sounds/Owl\?"),
        ("Owl/1.wav", r"C:\birds\1.wav", "row 8: .* is on a Windows drive"),
        ("Owl/1.wav", "Owl", "row 8: Owl is a folder"),
        ("Owl/1.wav", "", "row 8: no file is named"),
        ("1.wav,Owl", "1.wav,", "row 8: Owl/1.wav has no label"),
        ("1.wav,Owl", "1.wav,NA", "row 8: Owl/1.wav has no label"),
        ("1.wav,Owl", "1.wav,owl", "row 8: 'owl' is spelt 'Owl' in row 7"),
        ("Owl/1.wav", "Lark/1.wav", "row 8: Lark/1.wav is 'Owl' here and 'Lark' in row 3"),
        ("1.wav,Owl", "1.wav,Olw", "Olw has 1 recordings and needs 2"),
        (",Owl", ",=Owl", "not start with"),
        (",Owl", ",Lark", "needs 2 to 14 labels, and this has 1"),
        ("file,", "path,", "no column named file; it has path, label"),
        (",label", ",bird", "unknown label_column 'label'; choose from file, bird"),
        pytest.param("label\n", "label\n" + " " * 20_000_000, "more than 20 MB", id="large"),
    ],
)
def test_a_mistake_in_a_table_is_named_with_its_row(birds, old, new, message):
    (birds / "sounds/birds.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises(InputError, match=message) as caught:
        load_study(birds)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (r"sounds\birds.csv", "a backslash has changed the path"),
        ("sounds/birds", r"did you mean .*birds\.csv"),
        ("sounds/Owl", "or name a table of labels"),
    ],
)
def test_a_mistaken_path_is_named(birds, path, message):
    edit(birds, "sounds/birds.csv", path)
    with pytest.raises(InputError, match=message):
        load_study(birds)


def test_a_begun_study_keeps_its_labels_and_can_move(birds, tmp_path_factory):
    with connected(birds) as client:
        Visitor(client)
    moved = shutil.copytree(birds, tmp_path_factory.mktemp("moved") / "study")
    shutil.rmtree(moved / "clips")
    assert prepared(moved).clips == client.design.clips
    (moved / "sounds/birds.csv").write_text(CLEAN.replace("0.wav,Owl", "0.wav,Lark"))
    with pytest.raises(InputError, match=r"has begun with the digest of sounds/birds\.csv"):
        prepared(moved)


def test_a_datasets_labels_serve_two_blocks_with_clips_of_their_own(tmp_path):
    write_dataset(tmp_path / "set", 40)
    with (tmp_path / "set/labels.csv").open() as file:
        rows = {f"set/{row['file']}": row for row in csv.DictReader(file)}
    common = pd.DataFrame(rows.values())["material"].value_counts().index[:2].tolist()
    block = STUDY[STUDY.index("[blocks") :].replace("sounds/birds.csv", "set/labels.csv")
    block = block.replace("clips = 4", f'clips = 2\nlabel_column = "material"\noptions = {common}')
    head = STUDY[: STUDY.index("[blocks")]
    (tmp_path / "study.toml").write_text(head + block + block.replace("birds", "again"))
    clips = [clip for clip in prepared(tmp_path).clips.values() if clip.block]
    assert len({clip.stimulus.file for clip in clips}) == 8
    for clip in clips:
        assert clip.truths == {clip.block: rows[clip.stimulus.file]["material"]}
