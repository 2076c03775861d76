"""Every benchmark, one after another: `make benchmark`.

Each one's output is kept as NAME.txt in the output folder. Running it again goes on with those that
are missing. The timings come first, and want an idle machine.
"""

import argparse
import subprocess
import sys
from pathlib import Path

# In braces, what a benchmark needs from outside the repository. Without it, it is left out.
BENCHMARKS = {
    "speed": "speed.py",
    "commands": "commands.py",
    "reports": "report_speed.py",
    "routes": "routes.py",
    "serving": "saves.py",
    "psiturk": "saves.py {psiturk}",
    "table1": "clonk reproduce table1",
    "table3": "clonk reproduce table3",
    "modal": "accuracy.py table3",
    "recordings": "recordings.py {data}",
    "texture": "box_texture.py {data}/texture",
    "box-table1": "clonk reproduce box --pretrained none",
    "box": "box_accuracy.py",
    "box-tabletop": "box_accuracy.py --setting tabletop",
    "intervals": "intervals.py",
    "edge": "intervals.py {data}/edge-responses",
    "recovery": "recovery.py",
    "planning": "planning.py",
    "radiation": "radiation.py",
}


def run(name: str, folder: Path, **given: Path) -> None:
    try:
        program, *words = (word.format(**given) for word in BENCHMARKS[name].split())
    except KeyError as missing:
        print(f"Left out, as it needs --{missing.args[0]}")
        return
    start = ["-m", "clonk.cli"] if program == "clonk" else [Path(__file__).with_name(program)]
    if not (result := folder / f"{name}.txt").exists():
        command = [sys.executable, *start, *words]
        result.write_bytes(subprocess.check_output(command, cwd=folder))
    print(result.read_text(encoding="utf-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("-o", "--output", type=Path, default=Path("benchmark-results"))
    parser.add_argument("--data", type=Path, help="with strikes, dice, texture and edge-responses")
    parser.add_argument("--psiturk", type=Path, help="the program psiturk-server")
    chosen = parser.parse_args()
    for name in set(chosen.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {name}; choose from {', '.join(BENCHMARKS)}")
    outside = {name: vars(chosen)[name] for name in ("data", "psiturk")}
    given = {name: path.absolute() for name, path in outside.items() if path}
    chosen.output.mkdir(parents=True, exist_ok=True)
    for name in chosen.names or BENCHMARKS:
        print(f"## {name}\n", flush=True)
        run(name, chosen.output, **given)


if __name__ == "__main__":
    main()
