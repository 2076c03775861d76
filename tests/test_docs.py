"""The docs name things that exist, and the examples about sounds and models run."""

import pkgutil
import re
import shutil
from pathlib import Path

import click
import pytest
import soundfile
from manual import ROOT, commands, examples, page_text, run

from clonk.cli.main import clonk
from clonk.stimuli.prior import choose_drop

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
SMALLER = {"-n": "2", "--clips": "2"}
# Other tests run these, with a stand-in for a download or with a solid that they share.
PARSED_ONLY = re.compile(r"train network|reproduce box|mug\.stl")


def run_all(page):
    said = []
    for command in commands(*examples(page, "sh")):
        words = [SMALLER.get(a, b) for a, b in zip(["", *command], command, strict=False)]
        if PARSED_ONLY.search(" ".join(words)):
            found, rest = clonk, words[1:]
            while isinstance(found, click.Group):
                found, rest = found.commands[rest[0]], rest[1:]
            found.make_context(None, rest)
        else:
            said.append(run([*words, "--jobs", "1"] if words[1] in ("infer", "train") else words))
    return said


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_readmes_commands(study, monkeypatch):
    served = []
    monkeypatch.setattr("clonk.cli.studies._wait", served.append)
    monkeypatch.setattr("clonk.experiment.study.init_study", lambda *_: study.rename("pilot"))
    *_, heard = run_all("../README")
    assert heard.startswith("cube.wav: cube, steel")
    assert len(served) == 1
    assert Path("cube.png").exists()


def test_the_engines_commands():
    run_all("engine")
    assert {path.name for path in Path().glob("**/*.wav")} == {
        "drop.wav",
        "000000.wav",
        "000001.wav",
    }


def test_the_boxs_commands():
    assert re.search(r"# (shake.wav: .*)", page_text("box"))[1] == run_all("box")[1].strip()


def test_the_models_commands():
    soundfile.write("drop.wav", choose_drop(shape="sphere", height=1.5).clip(), 44100)
    soundfile.write("die.flac", choose_drop(shape="cube", size=0.02).clip(), 44100)
    Path("clips").mkdir()
    shutil.copy("drop.wav", "clips")
    Path("mine.py").write_text(*examples("models", "python"))
    *_, mine = run_all("models")
    assert float(re.search(r"sphere, height (\S+), wood", mine)[1]) == pytest.approx(1.5, abs=0.02)
    assert Path("plots/die.png").exists()


def test_the_python_example(capsys):
    exec(*examples("python", "python"), {})
    printed = capsys.readouterr().out
    assert "'specific_modulus'" in printed
    assert "'shape': 'cube'" in printed


def test_every_function_named_exists():
    names = re.findall(r"`(clonk\.[\w.]+)`", page_text("python"))
    assert len(names) > 10
    assert all(callable(pkgutil.resolve_name(name)) for name in names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_source_file_named_exists(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
        target = page.parent / file if file else page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    folders = "analysis|benchmarks|cli|experiment|model|stimuli|tests"
    for source in re.findall(rf"`(?:python )?((?:{folders})/[\w/.]*)", text):
        assert (ROOT / source).exists()
