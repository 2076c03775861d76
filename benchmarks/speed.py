"""Speed and memory through Python, the command line and HTTP: `python benchmarks/speed.py`.

Each ratio is to a baseline measured in the same run. The seeds are not those used for tuning.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from clonk.model.infer import infer
from clonk.model.registry import model_named
from clonk.stimuli.audio import write_clip
from clonk.stimuli.bank import solid
from clonk.stimuli.bullet import body_over_floor
from clonk.stimuli.dataset import dataset_drop
from clonk.stimuli.drop import Drop
from clonk.stimuli.render import CLIP_LENGTH, render
from clonk.stimuli.synthesis import Ringing, direct_sum, synthesise

SEED = 77
STEP, STEPS = 1 / 300, 900


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def bare_bullet_loop(drop: Drop) -> float:
    """Seconds for 900 steps with contacts read. Setting up the body is not counted."""
    with body_over_floor(solid(drop.shape), drop.size, drop.restitution, STEP) as made:
        pybullet, client, body = made
        start = (0, 0, drop.height / drop.size)
        pybullet.resetBasePositionAndOrientation(body, start, drop.rotation, client)
        started = time.perf_counter()
        for _ in range(STEPS):
            pybullet.stepSimulation(client)
            pybullet.getContactPoints(physicsClientId=client)
        return time.perf_counter() - started


def show(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)


def synthesis() -> None:
    rng = np.random.default_rng(SEED)
    for impacts in (200, 2000):
        # So little damping that every mode rings throughout: the synthesiser's worst case.
        poles = 2j * np.pi * np.sort(rng.uniform(500, 15_000, 60)) - 1
        amplitudes = rng.normal(size=(impacts, 60, 2)) @ [1, 1j]
        ringing = Ringing(np.sort(rng.uniform(0, 3, impacts)), poles, amplitudes)
        fast = statistics.median(seconds(synthesise, ringing, CLIP_LENGTH) for _ in range(101))
        slow = seconds(direct_sum, ringing, CLIP_LENGTH)
        show(f"Synthesis, {impacts} impacts", f"{fast * 1e3:.2f} ms, {slow / fast:.0f}× direct sum")


def clips(folder: Path) -> None:
    drops = [dataset_drop(SEED, index) for index in range(1000)]
    for drop in drops[:200]:
        render(drop)
    times = [
        (
            bare_bullet_loop(replace(drop, shape="octahedron")),
            seconds(render, drop),
            seconds(lambda i, d: write_clip(folder / f"{i}.wav", render(d)), index, drop),
        )
        for index, drop in enumerate(drops)
    ]
    bare, whole, written = np.mean(times, axis=0)
    show("Bare Bullet loop", f"{bare * 1e3:.2f} ms")
    show("A whole clip", f"{whole * 1e3:.2f} ms, {whole / bare:.2f} loops")
    show("A whole clip, written", f"{written * 1e3:.2f} ms, {written / bare:.2f} loops")
    for name, count in {"unsupervised": 10, "modal": 40, "fully-supervised": 40}.items():
        infer(render(drops[-1]), model := model_named(name))
        each = [seconds(infer, render(drop), model) for drop in drops[:count]]
        mean = np.mean(each)
        show(
            f"`{name}` on one clip",
            f"{mean:.3g} s, {mean / bare:.0f} loops; at most {max(each):.3g} s",
        )


def command(folder: Path, line: str, label: str = "") -> str:
    started = time.perf_counter()
    arguments = [sys.executable, "-m", "clonk.cli", *line.split()]
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(arguments, cwd=folder, stdout=output, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"clonk {line} failed")
        took = time.perf_counter() - started
        show(f"`clonk {line}`{label}", f"{took:.2f} s, {usage.ru_maxrss / 1024:.0f} MB")
        output.seek(0)
        return output.read().decode()


def commands(folder: Path) -> None:
    command(folder, "--help")
    command(folder, "render -o a.wav --shape cube")
    command(folder, "infer a.wav")
    command(folder, "dataset -n 100 -o small")
    command(folder, "dataset -n 10000 -o large")
    command(folder, "render -o die.wav --shape cube --size 0.02")
    command(folder, "infer --recording die.wav")
    command(folder, "demo --no-serve")
    command(folder, "report demo", ", models cached")
    saves = json.loads(command(folder, "simulate demo -n 100 --json"))["saves_per_s"]
    show("Saves over HTTP, client in the same process", f"{saves:.0f} a second")
    command(folder, "export demo -o trials.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))  # first: a child's peak memory starts from its parent's
        with threadpool_limits(1):
            synthesis()
            clips(Path(scratch))
