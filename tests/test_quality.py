"""Headphone checks, catch trials, exclusion, and experimenters' own tasks."""

import io
import logging
import shutil

import numpy as np
import pytest
import soundfile
from conftest import Visitor, connected, edit, listen_to_check, prepared, sql

from clonk.analysis.report import write_report
from clonk.experiment.database import open_database
from clonk.experiment.erase import erase
from clonk.experiment.headphones import check_sound
from clonk.experiment.simulate import simulate
from clonk.experiment.study import load_study
from clonk.stimuli.errors import InputError

OWN_TASKS = """
[blocks.bounce]
question = "How bouncy?"
instructions = "Listen to the *bounces*. <script>alert(1)</script> [x](javascript:alert(1))"
latent = "restitution"
options = ["dull", "lively", "wild"]
boundaries = [0.65, 0.85]
clips = 6
examples = 3

[blocks.solid]
question = "Which fell?"
latent = "shape"
options = ["cube", "sphere"]
clips = 2
examples = 2

[blocks.birds]
question = "Which bird?"
recordings = "my birds"
clips = 4
examples = 2

[assignment]"""


@pytest.fixture
def checked(study):
    edit(study, "headphones = []", 'headphones = ["huggins", "antiphase"]')
    edit(study, "catch_trials = 0", "catch_trials = 1")
    with connected(study) as client:
        yield client


@pytest.fixture
def own(study):
    for bird, pitch in (("Lark", 3000), ("Owl", 400)):
        (study / "my birds" / bird).mkdir(parents=True)
        (study / "my birds" / bird / "._junk.wav").write_text("left by a Mac")
        for n, (suffix, rate) in enumerate([("WAV", 48000), ("flac", 22050), ("ogg", 44100)]):
            t = np.arange(int(rate * (1 + n / 2 + pitch / 9000))) / rate
            tone = np.sin(2 * np.pi * (pitch + 20 * n) * t) / (2 + 9 * n)
            soundfile.write(study / "my birds" / bird / f"{n}.{suffix}", np.c_[tone, tone], rate)
    edit(study, "\n[assignment]", OWN_TASKS)
    return study


def take_attempt(visitor, mistakes):
    for number, step in enumerate(visitor.place()["steps"]):
        sound = visitor.client.get(f"api/checks/{step['step']}.wav", headers=visitor.headers)
        heard = listen_to_check(soundfile.read(io.BytesIO(sound.content))[0])
        interval = heard % 3 + 1 if number < mistakes else heard
        visitor.post(f"checks/{step['step']}", {"interval": interval}).raise_for_status()
    return visitor.place()


def intervals(check):
    sound, rate = soundfile.read(io.BytesIO(check_sound(check, "20")))
    return [sound[start : start + rate] for start in (0, 66150, 132300)]


def test_huggins_pitch_is_in_the_phase_between_the_ears_alone():
    *foils, target = intervals("huggins")
    assert all(np.abs(foil[:, 0] - foil[:, 1]).max() < 1e-4 for foil in foils)
    left, right = np.fft.rfft(target, axis=0).T
    opposed = np.flatnonzero((left * right.conj()).real[:5000] < -0.5 * np.abs(left[:5000]) ** 2)
    assert np.percentile(opposed, [3, 97]) == pytest.approx([564, 636], abs=6)
    assert target.std(axis=0) == pytest.approx(foils[0].std(), rel=0.03)


def test_over_a_loudspeaker_the_antiphase_foil_would_be_the_quietest():
    tones = intervals("antiphase")
    assert [20 * np.log10(tone.std() / tones[1].std()) for tone in tones] == pytest.approx(
        [0, 0, -6], abs=0.05
    )
    assert np.argmin([tone.sum(axis=1).std() for tone in tones]) == 0
    assert np.abs(np.fft.rfft(tones[1][:, 0])).argmax() == 200


@pytest.mark.parametrize(
    ("mistakes", "stage"),
    [([0, 0], "trials"), ([1, 0, 1], "trials"), ([1, 1], "screened_out"), ([0, 2], "screened_out")],
)
def test_huggins_needs_six_in_two_attempts_and_antiphase_five(study, checked, mistakes, stage):
    visitor = Visitor(checked)
    for count in mistakes:
        assert visitor.place()["stage"] == "headphones"
        place = take_attempt(visitor, count)
    assert place["stage"] == stage
    if stage == "screened_out":
        assert "code" not in place["exit"]
        Visitor(checked)
        assert sql(study, "SELECT place FROM participants") == [(0,), (0,)]


def test_a_check_cannot_be_skipped_retaken_or_read_from_anything_but_the_sound(checked):
    visitor = Visitor(checked)
    assert visitor.post("checks/skip-headphones", {"interval": 1}).status_code == 400
    assert visitor.post("checks/antiphase-1-1", {"interval": 1}).status_code == 400
    replies = [
        checked.get(f"api/checks/huggins-1-{n}.wav", headers=visitor.headers) for n in range(1, 7)
    ]
    assert len({str({**reply.headers, "date": ""}) for reply in replies}) == 1
    for clip in checked.design.select("test") + checked.design.select("catch"):
        visitor.answer_rightly(clip.item)
    assert "exit" not in visitor.place()
    take_attempt(visitor, 6)
    for n, reply in enumerate(replies, 1):
        right = listen_to_check(soundfile.read(io.BytesIO(reply.content))[0])
        assert visitor.post(f"checks/huggins-1-{n}", {"interval": right}).status_code == 200
    assert visitor.place()["check"]["number"] == 2


def test_the_inattentive_keep_their_rows_with_the_reason_and_leave_the_report(study, checked):
    def person(catch_responses=None, **changes):
        visitor = Visitor(checked)
        for _ in range(2):
            take_attempt(visitor, 0)
        for clip in checked.design.select("catch") if catch_responses else ():
            visitor.answer(clip.item, checked.design.select("test", clip.block)[0].truths)
        return visitor, changes

    people = [person(), person(catch_responses=True), person(focus_losses=2)]
    people[0][0].answer(checked.design.select("test", "height")[0].item, {})  # one false alarm
    for visitor, changes in people:
        assert "code" in visitor.finish(**changes)["exit"]
    report = write_report(study, jobs=1)
    assert report.summary["participants"]["human"]["excluded"] == {
        "p0002": "missed 3 catch trials",
        "p0003": "left the page 30 times",
    }
    height = report.summary["tasks"]["height"]["human"]
    assert (height["answers"], height["unanswered"], height["accuracy"]) == (4, 1, 0.75)
    assert (report.trials["kind"] == "human").sum() == 60
    sizes = {clip.path(study).stat().st_size for clip in checked.design.clips.values()}
    assert len(sizes) == 1  # a catch trial looks like any other


def test_previews_need_the_key_and_freeze_nothing(study, client):
    for kind in ("preview", "simulated"):
        assert client.post("api/arrival", json={"query": {kind: "guess"}}).status_code == 403
    assert "exit" not in Visitor(client, kind="preview").finish()
    edit(study, "catch_trials = 0", "catch_trials = 1")
    assert len(prepared(study).select("catch")) == 3


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        ("catch_trials = 0", "catch_trials = 1", "quality.catch_trials"),
        ('blocks = "within"', 'blocks = "between"', "assignment.blocks"),
        ("examples = 2", "examples = 2\nper_participant = 2", "per_participant"),
    ],
)
def test_a_person_freezes_the_design_but_not_its_wording_or_quota(study, client, old, new, field):
    Visitor(client)
    edit(study, "voluntary", "entirely voluntary")
    edit(study, "participants = 50", "participants = 60")
    assert prepared(study) == client.design
    edit(study, old, new)
    with pytest.raises(InputError, match=field):
        prepared(study)
    erase(study, "p0001")  # it was the experimenter, trying it out
    assert prepared(study).id != client.design.id


def test_own_tasks_run_from_the_study_file_to_the_report(own):
    with connected(own) as client:
        blocks = {block["name"]: block for block in client.get("api/study").json()["blocks"]}
        simulate(client.design, client.sign, str(client.base_url), 3)
    assert blocks["bounce"]["instructions"].startswith(
        "<p>Listen to the <em>bounces</em>. &lt;script"
    )
    assert "href" not in blocks["bounce"]["instructions"]
    bounces = sorted(
        (c.drop.restitution, c.truths["bounce"]) for c in client.design.select("test", "bounce")
    )
    assert [truth for _, truth in bounces] == ["dull", "dull", "lively", "lively", "wild", "wild"]
    assert bounces[1][0] < 0.65 < bounces[2][0] < bounces[3][0] < 0.85 < bounces[4][0]

    lengths = set()
    for clip in client.design.select("test", "birds") + client.design.select("example", "birds"):
        samples, rate = soundfile.read(clip.path(own))
        pitch = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
        assert (pitch > 1000, np.abs(samples).max()) == (clip.truths["birds"] == "Lark", 0.5)
        lengths.add(len(samples))
    assert len(lengths) == 1
    shutil.rmtree(own / "clips")
    tasks = write_report(own, jobs=1).summary["tasks"]
    assert (tasks["birds"]["simulated"]["answers"], tasks["birds"]["models"]) == (12, {})
    assert np.sum(tasks["solid"]["models"]["unsupervised"]["confusion"]) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.65, 0.85]", "[0.85, 0.65]", "2 rising values between 0.6 and 0.9"),
        ('"wild"', '"=wild"', "not start with"),
        ('"wild"', '"dull"', "listed once"),
        ('latent = "restitution"', "", "either a latent or recordings"),
        ('"cube", "sphere"]\nclips = 2', '"cube", "ball"]\nclips = 2', "unknown shape 'ball'"),
        ('"my birds"', '"birds"', "there is no folder"),
        ('birds"\nclips = 4', 'birds"\nclips = 9', "Lark has 3 recordings and needs 6"),
        ("clips = 6", "clips = 6\nper_participant = 7", "more than the 6 clips"),
        ("# reward = 5.00", "reward = 0.125", "recruit.reward"),
    ],
)
def test_a_mistaken_task_is_named(own, old, new, message):
    edit(own, old, new)
    with pytest.raises(InputError, match=message):
        load_study(own)


def test_a_recording_that_is_no_audio_or_a_copy_is_named(own):
    shutil.copy(own / "my birds/Owl/1.flac", own / "my birds/Lark/1.flac")
    with pytest.raises(InputError, match="the same sound"):
        prepared(own)
    (own / "my birds/Lark/1.flac").write_text("tweet")
    with pytest.raises(InputError, match=r"Lark/1\.flac: not an audio file"):
        prepared(own)


def test_naming_another_database_does_not_hide_the_people_so_far(study, client):
    Visitor(client)
    edit(study, '# database = "postgresql://clonk@localhost/clonk"', 'database = "postgresql:///x"')
    with pytest.raises(InputError, match="has begun in"):
        open_database(load_study(study))


def test_the_servers_log_holds_no_addresses(client, caplog):
    logging.getLogger("waitress").error("closing <HTTPChannel %s> <%s>", "127.0.0.1:5001", "::1")
    assert caplog.messages == ["closing <HTTPChannel [address]:5001> <[address]>"]
