"""CPU time of the box scene and its default model: `python benchmarks/box_speed.py`."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np

from clonk.model.box.tally import Tally
from clonk.model.infer import infer
from clonk.stimuli.box.motion import box_motion
from clonk.stimuli.box.rattle import shaken_world
from clonk.stimuli.box.shake import SIZES, Shake, ShakePrior
from clonk.stimuli.dataset import dataset_event

COMMANDS = (
    "render -o one.wav --scene box --balls 3",
    "infer one.wav --scene box",
    "dataset -n 200 -o clips --scene box --balls 3 --jobs 1",
    "infer clips/*.wav --scene box --jobs 1",
)


def bare_loop(shake: Shake) -> None:
    """Move the box, step, and fetch the contacts."""
    with shaken_world(shake, box_motion()) as (pybullet, client, steps):
        touching = pybullet.getContactPoints
        for _ in steps:
            touching(-1, -1, -2, -2, client)


def milliseconds(function: Callable, argument: object) -> float:
    started = time.process_time()
    function(argument)
    return 1000 * (time.process_time() - started)


def main() -> None:
    for setting in SIZES:
        for balls in (1, 3, 5):
            prior = ShakePrior(balls=balls, setting=setting)
            shakes = [dataset_event(prior, 2000, index) for index in range(15)]
            times = [[milliseconds(f, shake) for f in (Shake.clip, bare_loop)] for shake in shakes]
            whole, bare = np.median(times, axis=0)
            print(f"| {setting} | {balls} | {bare:.0f} ms | {whole:.0f} ms | {whole / bare:.2f} |")
    clips = [dataset_event(ShakePrior(), 2000, index).clip() for index in range(15)]
    heard = np.median([milliseconds(lambda clip: infer(clip, Tally()), clip) for clip in clips])
    print(f"| `infer(samples, Tally())` | {heard:.0f} ms |")
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            line = f'"{sys.executable}" -m clonk.cli {command}'
            subprocess.run(line, shell=True, cwd=folder, check=True, capture_output=True)
            spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"| `clonk {command}` | {spent:.1f} s |")


if __name__ == "__main__":
    main()
