"""The commands, each in a process of its own."""

import csv
import json
import shutil
import socket

import pytest
import soundfile
from conftest import clonk, sql
from matplotlib.image import imread

from clonk.experiment.dashboard import access
from clonk.stimuli.audio import wav_bytes
from clonk.stimuli.bank import bank_folder
from clonk.stimuli.dataset import write_dataset
from clonk.stimuli.drop import Drop
from clonk.stimuli.errors import InputError
from clonk.stimuli.render import render


def test_render_then_infer_beside_the_users_own_model_py(tmp_path):
    (tmp_path / "model.py").write_text("raise SystemExit(9)")
    made = clonk(
        "render",
        "-o",
        "a.wav",
        "--shape",
        "Cube",
        "--material",
        "steel",
        "--height",
        1.9,
        cwd=tmp_path,
    )
    assert (made.returncode, made.stderr) == (0, "")
    info = soundfile.info(tmp_path / "a.wav")
    assert (info.frames, info.samplerate, info.subtype) == (132300, 44100, "PCM_16")
    heard = clonk("infer", "./a.wav", "model.py", "--json", "--jobs", 1, cwd=tmp_path)
    [result] = map(json.loads, heard.stdout.splitlines())
    assert result["file"] == "./a.wav"
    assert result["height"] == pytest.approx(1.9, abs=0.05)
    assert (result["model"], result["shape"], result["material"]) == ("modal", "cube", "steel")
    assert {"shape", "specific_modulus", "restitution", "alpha", "beta", "material"} < result.keys()
    assert heard.returncode == 1
    assert heard.stderr.startswith("clonk: model.py: not an audio file")


def test_a_datasets_labels_reproduce_its_clips_for_any_jobs_and_after_a_resume(tmp_path):
    assert (
        clonk("dataset", "-n", 260, "-o", tmp_path / "a", "--seed", 3, "--jobs", 2).returncode == 0
    )
    write_dataset(tmp_path / "b", 100, seed=3, jobs=1)
    (tmp_path / "b" / "000007.wav").unlink()
    write_dataset(tmp_path / "b", 260, seed=3, jobs=1)
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
    with (tmp_path / "a" / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 260
    for row in rows[::50]:
        names = ("specific_modulus", "height", "restitution", "alpha", "beta")
        rotation = tuple(float(row[f"rotation_{axis}"]) for axis in "xyzw")
        drop = Drop(row["shape"], *(float(row[name]) for name in names), rotation)
        assert wav_bytes(render(drop)) == (tmp_path / "a" / row["file"]).read_bytes()
    for count, seed, message in [(260, 4, "made with seed 3"), (5, 3, "more than 5 clips")]:
        with pytest.raises(InputError, match=message):
            write_dataset(tmp_path / "b", count, seed)


def test_demo_simulate_export_and_report_agree_on_the_answers(study, tmp_path):
    for _ in range(2):  # the second run finds nothing left to do
        demo = clonk("demo", study, "--no-serve", "--jobs", 1)
        assert f"Report: {study / 'report' / 'report.html'}" in demo.stdout
    assert demo.stderr == ""
    done = json.loads(clonk("simulate", study, "-n", 2, "--json").stdout)
    assert done["rows"] == 40
    assert done["saves_per_s"] > 0
    assert "440 answers" in clonk("export", study, "-o", tmp_path / "t.csv").stdout
    assert clonk("report", study, "--model", "unsupervised").returncode == 0
    summary = json.loads((study / "report" / "summary.json").read_text())
    [(exact,)] = sql(study, "SELECT avg(truth = response) FROM answers WHERE task = 'material'")
    assert summary["tasks"]["material"]["simulated"]["accuracy"] == pytest.approx(exact)
    assert summary["tasks"]["material"]["human"]["accuracy"] is None


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("render -o a.wav --shape cub", "did you mean 'cube'"),
        ("render -o a.wav --shape cube --material cheese", "unknown material 'cheese'"),
        ("render -o a.wav --shape cube --restitution 1.5", "between 0 and 0.99"),
        ("render -o a.wav --shape cube --alpha nan", "alpha must be between"),
        ("render -o a.wav --shape cube --height tall", "--height"),
        ("render -o a.mp3 --shape cube", "end the name in .wav"),
        ("render -o nowhere/a.wav --shape cube", "there is no folder nowhere"),
        ("render -o a.wav --shape mug.stl", "mug.stl: No such file"),
        ("render -o a.wav --shape mug.step", "must be an STL, OBJ or PLY"),
        ("render -o a.wav --shape cube --energy 90", "at most 1"),
        ("render -o a.wav --shape cube --size 0.02 --setting ideal", "use the setting"),
        ("dataset -n 1 -o study", "holds other files"),
        ("infer study/study.toml", "not an audio file"),
        ("infer a.wav --model mine.py", "as in mine.py:listen"),
        ("infer a.wav --sweeps 3", "modal has no setting sweeps"),
        ("infer a.wav --shapes cube,ball", "unknown shape 'ball'"),
        ("train modal", "unknown trained model"),
        ("serve nowhere", "clonk init nowhere"),
        ("init other --template papr", "did you mean 'paper'"),
        ("export study -o study/study.db", "end the name in .csv"),
        ("report study --model oracle", "unknown model 'oracle'"),
        ("serve study --port {port}", "address already in use"),
        ("simulate study -n 1 --url nonsense", "no study answers at nonsense"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(study, command, cause):
    def files():
        return {path: hash(path.read_bytes()) for path in study.parent.rglob("*") if path.is_file()}

    access(study)  # the first use of a study stores its secret
    before = files()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = clonk(*command.format(port=taken.getsockname()[1]).split(), cwd=study.parent)
    assert result.returncode != 0
    [line] = result.stderr.splitlines()
    assert cause in line
    assert files() == before


def test_a_die_is_put_on_the_tabletop_and_can_be_plotted(tmp_path):
    made = clonk("render", "-o", tmp_path / "die.wav", "--shape", "cube", "--size", 0.02, "--plot")
    assert "on the tabletop" in made.stdout
    assert abs(soundfile.read(tmp_path / "die.wav")[0]).max() == 0.5
    assert imread(tmp_path / "die.png").std() > 0.1


def test_a_dataset_can_be_of_hand_sized_solids(tmp_path):
    clonk("dataset", "-n", 1, "-o", tmp_path, "--setting", "tabletop", "--size", 0.03)
    [row] = csv.DictReader((tmp_path / "labels.csv").read_text().splitlines())
    assert row["size"] == "0.03"


def test_another_bank_is_never_used_silently(study, tmp_path, monkeypatch):
    write_dataset(tmp_path / "clips", 1)
    other = shutil.copytree(bank_folder(), tmp_path / "bank")
    shutil.copy(other / "disc.npz", other / "torus.npz")
    monkeypatch.setenv("CLONK_BANK", str(other))
    assert "another bank" in clonk("infer", tmp_path / "clips/000000.wav").stderr
    assert "another bank" in clonk("report", study, "--sweeps", 1, "--jobs", 1).stdout
    assert "another bank" in (study / "report/report.html").read_text(encoding="utf-8")
    assert "made with bank" in clonk("dataset", "-n", 2, "-o", tmp_path / "clips").stderr
