"""Speed and memory of reports: `python benchmarks/report_speed.py`.

The paper's study is timed with its models cached, first with 20 simulated participants and then
with copies of them. `--study DIR` takes a finished demo, which saves making one.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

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


def clonk(label: str | None, *arguments: object) -> None:
    command = [sys.executable, "-P", "-m", "clonk.cli", *map(str, arguments)]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    with process.stderr as messages:
        said = messages.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    if label:
        wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
        print(
            f"| {label} | {wall:.1f} s | {cpu:.1f} s | {usage.ru_maxrss / 1024:.0f} MB |",
            flush=True,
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", type=Path)
    parser.add_argument("--model", action="append", default=[], help="in place of the study's")
    given = parser.parse_args()
    print("| Report | Wall time | CPU time | Memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder, study = Path(name), Path(name, "study")
        if given.study:
            shutil.copytree(given.study, study)
        else:
            clonk(None, "demo", study, "--no-serve")
        chosen = [f"--model={model}" for model in given.model]
        clonk(None, "report", study, *chosen)
        clonk("The paper's study, 20 simulated participants", "report", study, *chosen)
        clonk("`clonk power`", "power", study, "--difference", 0.1)
        (folder / "own.py").write_text(f"from clonk.stimuli.prior import PAPER\n{FIXED_MODELS}")
        five = [f"--model={folder}/own.py:m{n}" for n in range(MODELS - 2)]
        clonk(None, "report", study, *five, "--jobs", 1)
        multiply_participants(study, 1000)
        clonk("The same, 1,000 participants and 5 models", "report", study, *five)
        for people in (1000, 10_000):
            write_table(folder / "table.csv", people)
            label = f"`--trials`, {people:,} participants and 5 models at 31 sweeps"
            clonk(label, "report", "--trials", folder / "table.csv", "-o", folder / "out")


if __name__ == "__main__":
    main()
