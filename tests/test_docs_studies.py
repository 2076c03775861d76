"""The examples of the pages for experimenters run, on studies of a few clips."""

import re
import shlex
import tomllib
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
import services
import soundfile
from conftest import Visitor, connected, edit, sql
from manual import commands, examples, run

from clonk.experiment.study import load_study


def add(folder, example):
    """Write an example into the study file, in place of any sections of the same names."""
    file = Path(folder, "study.toml")
    text = file.read_text(encoding="utf-8")
    for header in re.findall(r"(?m)^\[.*\]$", example):
        text = re.sub(rf"(?ms)^{re.escape(header)}$.*?(?=^\[|\Z)", "", text)
    text = f"{text}\n{example}" if example.startswith("[") else example + text
    text = re.sub(r"(?m)^clips = \d+", "clips = 2", text)
    file.write_text(re.sub(r"(?m)^examples = \d+", "examples = 2", text), encoding="utf-8")


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    """Commands run in an empty folder. In place of waiting for Ctrl-C, a server is visited."""
    statuses = []

    def visit(message):
        url = re.search(r"http://127\.0\.0\.1:\d+/", message)[0]
        statuses.append(httpx.get(f"{url}healthz", trust_env=False).status_code)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("clonk.cli.studies._wait", visit)
    return statuses


def test_the_first_study(served):
    init, *rest = commands(*examples("first-study", "sh"))
    run(init)
    [own_block] = examples("first-study", "toml")
    add("pilot", f'{own_block}\n[report]\nmodels = ["unsupervised"]\nsweeps = 1')
    for command in rest:
        run(command)
    assert served == [200]
    assert (pd.read_csv("trials.csv")["task"] == "bounce").sum() == 5 * 2
    assert "How bouncy was it?" in Path("pilot/report/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "example", examples("study-file", "toml"), ids=lambda text: text.split()[0]
)
def test_each_part_of_the_study_file(example):
    [table] = examples("study-file", "csv")
    table += "".join(f"birds/{b}/{n}.wav,{b},song\n" for b in ("lark", "owl") for n in range(2))
    Path("birds.csv").write_text(table)
    for number, file in enumerate(pd.read_csv("birds.csv")["file"], 1):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, np.sin(np.arange(999) * number / 9), 44100)
    Path("study.toml").write_text('title = "T"\nseed = 1\nconsent = "Yes."\n')
    add(".", example if "[blocks." in example else f"{example}\n[blocks.material]\nclips = 2")
    assert "Stored 2 simulated answers" in run(["clonk", "simulate", ".", "-n", "1"])


def test_recruiting_on_prolific(study, monkeypatch):
    pilot = study.rename("pilot")
    [settings], [block, _] = examples("recruiting", "toml"), examples("recruiting", "sh")
    (export, variable), *steps = commands(block)
    assert export == "export"
    monkeypatch.setenv(variable.removesuffix("=..."), "dummy")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with services.served(services.Prolific()) as fake:
        add(pilot, f'{settings}endpoint = "{fake.address}"')
        assert load_study(pilot).settings.recruit.endpoint == fake.address
        with connected(pilot) as client:
            for command in steps:
                if "pay" in command:
                    Visitor(client, fake.query("A1", "X1")).finish()
                    fake.hand_in("A1", "X1")
                run(command)
    assert (fake.places(), fake.open_places(), fake.approved) == (150, 0, ["A1"])


def test_paying_for_a_plain_link(study):
    course = study.rename("course")
    edit(course, "# reward", "reward")
    with connected(course) as client:
        code = Visitor(client).finish()["exit"]["code"]
    pd.DataFrame({"name": ["Ann"], "code": [code]}).to_excel("codes.xlsx")
    [command] = commands(examples("recruiting", "sh")[-1])
    assert f"p0001 ({code}): reward 5.00, new" in run(command)


def test_deployment(served):
    init, backup = commands(*examples("deployment", "sh"))
    run(init)
    add("pilot", "")
    [unit] = examples("deployment", "ini")
    run(shlex.split(re.search("ExecStart=(.*)", unit)[1]))
    run(backup)
    assert served == [200]
    assert sql(Path("backups/pilot-monday"), "SELECT count(*) FROM designs") == [(1,)]

    # Its address is of no server here, so it is read and not opened.
    [database] = examples("deployment", "toml")
    add("pilot", database)
    assert load_study("pilot").settings.database == tomllib.loads(database)["database"]
