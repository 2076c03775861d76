"""Whether the human-like listener recovers known limits: `python benchmarks/recovery.py`.

Limits are drawn at random from the whole grid. Simulated participants with those limits then
take the paper's study, trial by trial: noise is added to their cues, and they imagine real clips
of the engine. They have learned either from the same clips as the listener, or from others.
The fit knows only their answers. The listener was designed on seeds from 1000.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from clonk.analysis.answers import Answers
from clonk.analysis.estimates import wilson
from clonk.analysis.hearing import Hearing
from clonk.analysis.listeners import fit_listener
from clonk.analysis.prediction import predict
from clonk.experiment.study import init_study
from clonk.model import baseline, ear, listener

LEARNED, CLIPS = 600, 52
GROUPS = (20, "the same"), (20, "other"), (200, "other")  # participants, and what they learned


class Task:
    def __init__(self, cues: np.ndarray, features: np.ndarray, labels: np.ndarray) -> None:
        same, other, tests = slice(LEARNED), slice(LEARNED, -CLIPS), slice(-CLIPS, None)
        self.lessons = {
            "the same": (cues[same], labels[same]),
            "other": (cues[other], labels[other]),
        }
        self.heard, self.truths = cues[tests], labels[tests]
        listened = listener.answer_probabilities(cues[same], labels[same], self.heard)
        classified = baseline.classify(features[same], labels[same], features[tests])
        self.hearing = Hearing(listened.reshape(-1, *classified.shape), classified, LEARNED)

    def taken_by(
        self, people: int, lesson: str, steps: np.ndarray, rng: np.random.Generator
    ) -> Answers:
        bandwidth, window, noise, sweeps, lapse = steps
        known, labels = self.lessons[lesson]
        known = known[:, bandwidth, window]
        judge = listener.judges(known, labels)[noise]
        observer, item = np.divmod(np.arange(people * CLIPS), CLIPS)
        cues = self.heard[item, bandwidth, window]
        percept = (cues + judge.noise * rng.standard_normal(cues.shape, np.float32)) @ judge.axes
        options, size = len(judge.means), (len(item), listener.SWEEPS[sweeps])
        imagined = [
            rng.choice(known[labels == option] @ judge.axes, size).mean(axis=1)
            for option in range(options)
        ]
        chosen = np.linalg.norm(imagined - percept, axis=2).argmin(axis=0)
        guessing = rng.random(len(item)) < listener.LAPSES[lapse]
        chosen[guessing] = rng.integers(options, size=guessing.sum())
        return Answers(options, self.truths, people, observer, item, chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2000)
    given = parser.parse_args()
    rng, tasks, items = np.random.default_rng(given.seed), {}, {}
    with tempfile.TemporaryDirectory() as folder:
        blocks = init_study(Path(folder)).blocks
    for name, block in blocks.items():
        events = [e for count in (LEARNED, LEARNED, CLIPS) for e in block.tests(count, rng)]
        powers = [ear.band_power(event.clip()) for event in events]
        cues, features = (
            np.array([*map(f, powers)]) for f in (ear.cues, baseline.acoustic_features)
        )
        for task in block.tasks:
            labels = np.array([task.options.index(task.answer(event)) for event in events])
            tasks[task.name] = Task(cues, features, labels)
            items[task.name] = pd.Index([f"{name}{number}" for number in range(CLIPS)])
    hearings = {name: task.hearing for name, task in tasks.items()}
    lengths = [len(values) for values in listener.LIMITS.values()]
    for people, lesson in GROUPS:
        misses, leads = [], []
        for _ in range(given.groups):
            steps = rng.integers(lengths)
            groups = {
                name: task.taken_by(people, lesson, steps, rng) for name, task in tasks.items()
            }
            held_out, limits = fit_listener(hearings, items, groups)
            misses.append([fit["grid"].index(fit["value"]) for fit in limits.values()] - steps)
            lead = [
                predict(held_out[name][None], group, np.zeros(1)).bits.each.mean()
                - predict(hearings[name].baseline[None], group).bits.each.mean()
                for name, group in groups.items()
            ]
            leads.append(np.mean(lead) > 0)
        print(f"{people} participants who learned from {lesson} clips, {given.groups} groups")
        for name, miss, length in zip(listener.LIMITS, np.abs(misses).T, lengths, strict=True):
            found = f"exact {share(miss == 0)}, within a step {share(miss <= 1)}"
            print(f"  {name}: {found}; exact by chance {1 / length:.0%}")
        print(f"  predicts held-out clips better than the baseline: {share(np.array(leads))}")


def share(hits: np.ndarray) -> str:
    return "{:.0%} ({:.0%} to {:.0%})".format(hits.mean(), *wilson(hits.mean(), len(hits)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
