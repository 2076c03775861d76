"""The examples of docs/statistics.md run, on made-up answers."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from conftest import edit
from manual import commands, examples, page_text, run

from clonk.cli.demo import simulate_study

TRUTHS, RESPONSES = "aabb", {"p": "aaba", "q": "abba"}


def write_tables():
    for folder in ("lab", "edge"):
        Path(folder).mkdir()
    for name, responses in RESPONSES.items():
        rows = {"observer": name, "item": range(4), "truth": [*TRUTHS], "response": [*responses]}
        table = pd.DataFrame(rows)
        table.to_csv(f"lab/{name}.csv")
        table["item"] = [f"{name}_{item}.png" for item in table["item"]]
        table.to_csv(
            f"edge/{name}.csv", header=["subj", "imagename", "category", "object_response"]
        )


def test_the_examples_run(study, tmp_path, monkeypatch, undrawn):
    monkeypatch.chdir(tmp_path)
    edit(study, '["unsupervised"]', '["fully-supervised"]')
    simulate_study(study.rename("pilot"), 2)
    write_tables()
    for command in commands(*examples("statistics", "sh")):
        run(command)
    for folder in ("report", "edge-report"):
        human = json.loads(Path(folder, "summary.json").read_text())["tasks"]["task"]["human"]
        assert (human["accuracy"], human["error_consistency"]) == (5 / 8, pytest.approx(0.5))

    names = {}
    exec("".join(examples("statistics", "python")), names)
    assert {"timer", "fully-supervised"} < set(names["kappas"]["observer"])
    assert names["designs"]["reached"].max() <= 0.04
    for frame in re.findall(
        r"(?<=`)(\w+)`(?=[^|]* \|.* \|$)", page_text("statistics").rpartition("Has a row")[2], re.M
    ):
        assert isinstance(getattr(names["again"], frame), pd.DataFrame)
