"""A recruiter, a task and a scene, each defined here and registered with one line."""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from conftest import Visitor, connected, edit, prepared

from clonk.analysis.report import write_report
from clonk.cli.demo import simulate_study
from clonk.experiment.blocks import BLOCKS
from clonk.experiment.export import export_trials
from clonk.experiment.recruiting import campaign
from clonk.experiment.recruiting.payroll import pay
from clonk.experiment.recruiting.service import Cost, Offer, Recruiter, Submission, entry_from
from clonk.experiment.study import load_study
from clonk.experiment.tasks import Block, Task
from clonk.stimuli.errors import InputError
from clonk.stimuli.scenes import SCENES, Scene

HEAD = 'title = "New"\nseed = 1\nconsent = "Yes."\n'


def test_a_new_recruiter_launches_admits_pays_extends_and_stops(study, monkeypatch):
    board = {"places": 0, "open": True, "handed in": {}, "bonuses": {}}

    class Noticeboard(Recruiter):
        def entry(self, query, required):
            return entry_from(query, "student", "slot", required, "the noticeboard")

        def exit(self, entry, query, finished):
            if finished:
                board["handed in"].setdefault(entry, "submitted")
            return {"text": "Thank you."}

        def where(self):
            return "the noticeboard"

        def offer(self):
            left = board["places"] - len(board["handed in"])
            return Offer(board["places"], left * board["open"])

        def cost(self, places):
            return Cost(places * self.settings.reward, Decimal(0))

        def publish(self, total):
            board["places"] = total
            return "Pinned up"

        def stop(self):
            board["open"] = False
            return "Taken down."

        def submissions(self):
            return [Submission(*pair, self.settings.reward) for pair in board["handed in"].items()]

        def approve(self, submission):
            board["handed in"][submission.entry] = "approved"

        def fees(self, amounts):
            return Decimal(0)

        def has_bonus(self, submission, amount):
            return submission.entry.worker in board["bonuses"]

        def send_bonus(self, submission, amount):
            board["bonuses"][submission.entry.worker] = amount

    monkeypatch.setitem(campaign.RECRUITERS, "noticeboard", Noticeboard)

    edit(study, '"link"', '"noticeboard"\nreward = 2\nbonus_per_correct = 0.01')
    edit(study, "[exclude]", "[exclude]\nmin_median_rt_ms = 3000")
    with connected(study) as client:
        assert campaign.launch(study, bool, live=True) == "Pinned up"
        Visitor(client, {"student": "ann", "slot": "1"}).finish()
        Visitor(client, {"student": "bob", "slot": "2"}).finish(rt_ms=1)
    assert [payment.amount for payment in pay(study, bool).paid] == [2, Decimal("0.2"), 2]
    assert (pay(study, bool).paid, board["bonuses"]) == ([], {"ann": Decimal("0.2")})
    campaign.extend(study, bool)
    campaign.stop(study)
    status = campaign.status(study)
    names = ("places published", "places open", "approved", "usable")
    assert [status[name] for name in names] == [51, 0, 2, 1]


def rebound_block(prior):
    task = Task(
        "rebound",
        "Rebound",
        "Did it come back up to half its height?",
        ("no", "yes"),
        lambda drop: "yes" if drop.restitution**2 > 0.5 else "no",
    )

    def drops(count, rng):
        return [replace(prior.sample(rng), restitution=(0.6, 0.9)[n % 2]) for n in range(count)]

    return Block("Rebound", "Listen to the bounces.", (task,), drops, drops)


def test_a_new_task_runs_from_the_study_file_to_the_report(tmp_path, monkeypatch):
    monkeypatch.setitem(BLOCKS, "rebound", rebound_block)

    (tmp_path / "study.toml").write_text(HEAD + "[blocks.rebound]\nclips = 4\nexamples = 2")
    simulate_study(tmp_path, 2)
    drop = prepared(tmp_path).select("test")[0].drop
    models = {"lively": lambda samples: replace(drop, restitution=0.8)}
    task = write_report(tmp_path, models, jobs=1, listeners=False).summary["tasks"]["rebound"]
    assert task["simulated"]["answers"] == 8
    assert task["models"]["lively"]["confusion"] == [[0, 2], [0, 2]]


@dataclass(frozen=True)
class Chime:
    frequency: float  # Hz
    decay: str
    overtones: tuple[int, ...] = (1, 2)

    def latents(self):
        return {"frequency": self.frequency, "decay": self.decay}

    def describe(self):
        return f"{self.frequency:.0f} Hz"

    def clip(self):
        t = np.arange(3 * 44100) / 44100
        tone = sum(np.sin(2 * np.pi * n * self.frequency * t) / n for n in self.overtones)
        return (tone * np.exp(-{"fast": 20, "slow": 1}[self.decay] * t) / 4).astype(np.float32)


@dataclass(frozen=True)
class ChimePrior:
    lowest: float = 100

    def sample(self, rng):
        return Chime(rng.uniform(self.lowest, 1000), str(rng.choice(["fast", "slow"])))

    def bodies(self):
        return []


def hear_chime(samples):
    rings = np.abs(samples[44100:]).max() > 0.01
    return Chime(float(np.abs(np.fft.rfft(samples)).argmax() / 3), "slow" if rings else "fast")


@pytest.fixture
def chimes(tmp_path, monkeypatch):
    monkeypatch.setitem(SCENES, "chime", Scene(Chime, ChimePrior))

    (tmp_path / "study.toml").write_text(
        f"""{HEAD}
        [scene]
        kind = "chime"
        lowest = 400

        [blocks.pitch]
        question = "How high?"
        latent = "frequency"
        options = ["low", "high"]
        boundaries = [500]
        clips = 6

        [blocks.ring]
        question = "How did it fade?"
        latent = "decay"
        options = ["Fast", "Slow"]
        clips = 4

        [quality]
        catch_trials = 1
        """
    )
    return tmp_path


def test_a_new_scene_needs_no_settings_to_run_to_the_report(chimes):
    assert simulate_study(chimes, 3).rows == 30
    design = prepared(chimes)  # as it is read back from the database
    pitches = design.select("test", "pitch")
    assert [400 < clip.stimulus.frequency < 500 for clip in pitches] == [True, False] * 3
    assert [clip.truths["pitch"] for clip in pitches] == ["low", "high"] * 3
    assert pitches[0].stimulus == Chime(pitches[0].stimulus.frequency, pitches[0].stimulus.decay)
    assert [clip.stimulus.decay for clip in design.select("volume")] == ["slow", "fast"]

    export_trials(chimes, chimes / "trials.csv")
    assert set(pd.read_csv(chimes / "trials.csv")["response"]) == {"low", "high", "Fast", "Slow"}
    models = {"ear": hear_chime, "deaf": lambda samples: Chime(999, "endless")}
    tasks = write_report(chimes, models, jobs=1).summary["tasks"]
    assert [tasks["ring"]["models"]["deaf"][key] for key in ("accuracy", "unanswered")] == [0, 4]
    assert [tasks[name]["models"]["ear"]["accuracy"] for name in ("pitch", "ring")] == [1, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lowest", "highest", "unknown setting 'highest'; .*from kind, lowest"),
        ("400", '"low"', "scene.lowest should be a valid number"),
        ('"decay"', '"delay"', "unknown latent 'delay'; did you mean 'decay'"),
        ('"Slow"', '"Never"', "decay is hardly ever 'Never'"),
        ("[500]", "[300]", "frequency is hardly ever 'low'"),
        ("[500]", "[500, 600]", "boundaries must be 1 rising"),
        ("clips = 4", "boundaries = [1]", "decay is not a number"),
        ("[quality]", "[blocks.other]\n[quality]", "other: give it a question"),
    ],
)
def test_a_mistake_about_a_new_scene_is_named(chimes, old, new, message):
    edit(chimes, old, new)
    with pytest.raises(InputError, match=message):
        load_study(chimes)
