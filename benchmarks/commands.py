"""Every command's time and memory, cold and warm, on small and large inputs.

Cold is as right after an install, with nothing compiled and nothing cached. Warm is the median of
three later runs. The seeds are not those used for tuning.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from timing import clonk, show

# Each is timed from the state in which the one before left the folder.
SMALL = (
    "--help",
    "init pilot",
    "render -o a.wav --shape cube --seed 77",
    "render -o die.wav --shape cube --size 0.02 --seed 77",
    "render -o box.wav --scene box --balls 3 --seed 77",
    "infer a.wav",
    "infer a.wav --model fully-supervised",
    "infer a.wav --model unsupervised",
    "infer die.wav --recording",
    "infer box.wav --scene box",
    "dataset -n 100 -o small --seed 77",
    "simulate pilot -n 1",
    "export pilot -o trials.csv",
    "dashboard pilot",
    "backup pilot -o copy",
    "erase copy sim0001 --yes",
    "recruit launch pilot --yes",
    "recruit extend pilot --to 60 --yes",
    "recruit status pilot",
    "recruit pay pilot --codes codes.txt --yes",
    "recruit stop pilot",
    "power pilot",
    "report --trials trials.csv -o tables",
)
LARGE = (
    "dataset -n 10000 -o large --seed 77",
    "dataset -n 200 -o boxes --scene box --balls 3 --seed 77",
    "infer small/*.wav",
    "infer large/000*.wav --model fully-supervised",
    "infer boxes/*.wav --scene box",
    "simulate pilot -n 100",
    "reproduce table1",
    "reproduce table3 -n 20 --sampled 2",
    "train fully-supervised --clips 2000 --passes 2",
    "bank --shape sphere",
    "demo --no-serve",
    "report demo",
)


def small(folder: Path, line: str) -> None:
    def run(**environment: str) -> float:
        with tempfile.TemporaryDirectory() as scratch:
            copy = shutil.copytree(folder, Path(scratch, "copy"))
            return clonk(copy, line, **environment).seconds

    with tempfile.TemporaryDirectory() as empty:
        cold = run(NUMBA_CACHE_DIR=empty, CLONK_CACHE=empty, MPLCONFIGDIR=empty)
    on_copies, last = [run(), run()], clonk(folder, line)
    median = statistics.median([*on_copies, last.seconds])
    show(f"`clonk {line}`", f"{cold:.2f} s", last._replace(seconds=median))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        Path(name, "codes.txt").write_text("C0123456789")
        show("Command", "Cold", "Warm", "Memory")
        for command in SMALL:
            small(Path(name), command)
        for command in LARGE:
            show(f"`clonk {command}`", "", clonk(Path(name), command))
