"""Speed and memory of reports, and of the other commands on a large study.

The paper's study is timed with its models cached, first with 20 simulated participants and then
with copies of them. `--study DIR` takes a finished demo, which saves making one.
"""

import argparse
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from timing import clonk, show

from clonk.analysis.synthetic import Population

TASKS = {
    "edge": ("s", 2),
    "curved": ("s", 2),
    "pointy": ("s", 2),
    "material": ("m", 4),
    "height": ("h", 2),
}
MODELS, SWEEPS, CLIPS = 5, 30, 52
FIXED_MODELS = "".join(
    f"def m{n}(samples, rng):\n    return PAPER.sample(rng)\n" for n in range(MODELS - 2)
)


def write_table(path: Path, people: int) -> None:
    """Made-up answers to the paper's five tasks on 156 clips, and five models' at 31 sweeps."""
    rng = np.random.default_rng(2000)
    with path.open("w") as file:
        file.write("observer,kind,task,item,truth,response,sweep\n")
        for task, (block, options) in TASKS.items():
            every, _ = Population(options).study(people + MODELS * (SWEEPS + 1), CLIPS, rng)
            model, sweep = np.divmod(every.observer - people, SWEEPS + 1)
            rows = {
                "observer": np.where(model < 0, every.observer, model - MODELS),
                "kind": pd.Categorical.from_codes((model >= 0) * 1, ["simulated", "model"]),
                "task": task,
                "item": pd.Categorical.from_codes(
                    every.item, [f"{block}{n}" for n in range(CLIPS)]
                ),
                "truth": every.truth,
                "response": every.response,
                "sweep": np.where(model < 0, 0, sweep),
            }
            pd.DataFrame(rows).to_csv(file, header=False, index=False)


def multiply_participants(study: Path, total: int) -> None:
    """Copy the study's participants, with their answers, until there are `total`."""
    with closing(sqlite3.connect(study / "study.db")) as database, database:
        while (last := database.execute("SELECT max(id) FROM participants").fetchone()[0]) < total:
            for table, key in (("participants", "id"), ("answers", "participant_id")):
                columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
                fresh = {key: f"{key} + {last}", "token_sha256": "hex(randomblob(16))"}
                chosen = ", ".join(fresh.get(column, column) for column in columns)
                database.execute(
                    f"INSERT INTO {table} SELECT {chosen} FROM {table} "
                    f"WHERE {key} <= {total - last}"
                )


def main(folder: Path, finished: Path | None) -> None:
    if finished:
        shutil.copytree(finished, folder / "demo")
    clonk(folder, "demo --no-serve")
    show("The paper's study, 20 simulated participants", clonk(folder, "report demo"))
    (folder / "own.py").write_text(f"from clonk.stimuli.prior import PAPER\n{FIXED_MODELS}")
    names = ["modal", "unsupervised", *(f"own.py:m{n}" for n in range(MODELS - 2))]
    five = " ".join(["report demo", *(f"--model {name}" for name in names)])
    clonk(folder, five)
    multiply_participants(folder / "demo", 1000)
    show("The same, 1,000 participants and 5 models", clonk(folder, five))
    for line in ("export demo -o trials.csv", "backup demo -o copy", "recruit status demo"):
        show(f"`clonk {line}`, 1,000 participants", clonk(folder, line))
    for people in (1000, 10_000):
        write_table(folder / "table.csv", people)
        label = f"`--trials`, {people:,} participants and 5 models at 31 sweeps"
        show(label, clonk(folder, "report --trials table.csv -o out"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", type=Path)
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), parser.parse_args().study)
