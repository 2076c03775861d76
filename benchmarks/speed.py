"""Speed through Python, on one core.

Each ratio is to a baseline measured in the same run. The seeds are not those used for tuning.
"""

import statistics
import tempfile
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import soxr
from threadpoolctl import threadpool_limits
from timing import seconds, show

from clonk.model.infer import infer
from clonk.model.registry import model_named
from clonk.model.texture import texture
from clonk.stimuli.audio import RATE, write_clip
from clonk.stimuli.bank import solid
from clonk.stimuli.box.motion import box_motion
from clonk.stimuli.box.rattle import shaken_world
from clonk.stimuli.box.shake import SIZES, Shake, ShakePrior, count_of
from clonk.stimuli.bullet import body_over_floor
from clonk.stimuli.dataset import dataset_drop, dataset_event
from clonk.stimuli.drop import Drop
from clonk.stimuli.render import CLIP_LENGTH, render
from clonk.stimuli.synthesis import Ringing, direct_sum, synthesise

SEED = 77
STEP, STEPS = 1 / 300, 900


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


def bare_box_loop(shake: Shake) -> None:
    """Move the box, step, and fetch the contacts."""
    with shaken_world(shake, box_motion()) as (pybullet, client, steps):
        touching = pybullet.getContactPoints
        for _ in steps:
            touching(-1, -1, -2, -2, client)


def boxes() -> None:
    for setting, balls in product(SIZES, (1, 3, 5)):
        shakes = [dataset_event(ShakePrior(balls, setting=setting), SEED, i) for i in range(15)]
        times = [[seconds(work, s) for work in (Shake.clip, bare_box_loop)] for s in shakes]
        whole, bare = np.median(times, axis=0)
        label = f"A box's clip, {setting}, {count_of(balls)}"
        show(label, f"{whole * 1e3:.0f} ms, {whole / bare:.2f} of its loop")
    sounds = [dataset_event(ShakePrior(), SEED, index).clip() for index in range(15)]
    heard = np.median([seconds(infer, clip, model_named(scene="box")) for clip in sounds])
    show("`tally` on one clip", f"{heard * 1e3:.0f} ms")
    two_seconds = [soxr.resample(clip[: 2 * RATE], RATE, 20_000) for clip in sounds]
    measured = np.median([seconds(texture, clip, 20_000) for clip in two_seconds])
    show("Sound texture of 2 s", f"{measured * 1e3:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        synthesis()
        clips(Path(scratch))
        boxes()
