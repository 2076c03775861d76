"""The examples of docs/statistics.md run, on made-up answers."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from conftest import edit

from clonk.analysis import publish
from clonk.cli.demo import simulate_study
from clonk.cli.main import clonk

PAGE = (Path(__file__).parents[1] / "docs" / "statistics.md").read_text(encoding="utf-8")
TRUTHS, RESPONSES = "aabb", {"p": "aaba", "q": "abba"}


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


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


def test_the_examples_run(study, tmp_path, monkeypatch):
    monkeypatch.setattr(publish, "rendered", lambda charts: [{"svg": b""}] * len(charts))
    monkeypatch.chdir(tmp_path)
    edit(study, '["unsupervised"]', '["fully-supervised"]')
    simulate_study(study.rename("pilot"), 2)
    write_tables()
    for line in examples("sh").replace("\\\n", "").splitlines():
        _, *words = shlex.split(line, comments=True)
        words = [str(w) for word in words for w in (Path().glob(word) if "*" in word else [word])]
        done = CliRunner().invoke(clonk, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
    for folder in ("report", "edge-report"):
        human = json.loads(Path(folder, "summary.json").read_text())["tasks"]["task"]["human"]
        assert (human["accuracy"], human["error_consistency"]) == (5 / 8, pytest.approx(0.5))

    names = {}
    exec(examples("python"), names)
    assert {"timer", "fully-supervised"} < set(names["kappas"]["observer"])
    assert names["designs"]["reached"].max() <= 0.04
    for frame in re.findall(
        r"(?<=`)(\w+)`(?=[^|]* \|.* \|$)", PAGE.rpartition("Has a row")[2], re.M
    ):
        assert isinstance(getattr(names["again"], frame), pd.DataFrame)
