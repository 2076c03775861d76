"""The models of the box, on clips that they have not heard."""

import hashlib
import json
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import numpy as np
import pytest
import soundfile
import torch
from click.testing import CliRunner
from torch.nn import functional

from clonk.cli.main import clonk
from clonk.model.box import ear, train
from clonk.model.box.log_mel import log_mel_patches
from clonk.model.box.sampler import Sampler
from clonk.model.box.vggish import initial_network
from clonk.model.infer import infer
from clonk.model.registry import model_named
from clonk.model.weights import read_weights
from clonk.stimuli.audio import read_clip, write_clip
from clonk.stimuli.box.shake import Conditions, Shake, ShakePrior, joined, matching
from clonk.stimuli.dataset import dataset_event
from clonk.stimuli.errors import InputError

CONVOLUTIONS = {
    0: (64, 1),
    3: (128, 64),
    6: (256, 128),
    8: (256, 256),
    11: (512, 256),
    13: (512, 512),
}
DENSE = {0: (4096, 12288), 2: (4096, 4096), 4: (128, 4096)}


def run(*arguments):
    return CliRunner().invoke(clonk, map(str, arguments), catch_exceptions=False).stdout


def accuracy(name, prior, clips):
    model, shakes = (
        model_named(name, prior=prior),
        [dataset_event(prior, 7, i) for i in range(clips)],
    )
    found = [infer(shake.clip(), model).estimate for shake in shakes]
    pairs = zip(shakes, found, strict=True)
    return np.mean([matching(joined(a.materials), joined(b.materials)) for a, b in pairs])


@pytest.mark.parametrize(
    ("name", "prior", "least"),
    [
        ("tally", ShakePrior(), 0.93),
        ("tally", ShakePrior(setting="tabletop"), 0.9),
        ("overlay", ShakePrior(balls=3), 0.93),
        ("sampler", ShakePrior(balls=1), 0.9),
    ],
)
def test_a_model_names_the_balls(name, prior, least):
    assert accuracy(name, prior, 14) >= least


def test_the_default_learns_another_room_from_single_balls_alone(monkeypatch):
    heard, pressure = [], ear.pressure
    monkeypatch.setattr(ear, "SINGLES", 6)
    monkeypatch.setattr(ear, "_OVERLAYS", 4)
    monkeypatch.setattr(ear, "pressure", lambda shake: heard.append(shake) or pressure(shake))
    assert accuracy("overlay", ShakePrior(balls=2, noise=-70), 8) >= 0.85
    assert [len(shake.materials) for shake in heard] == [1] * 24


def test_infer_counts_the_balls_and_doubts_what_is_no_shake(tmp_path):
    files = [tmp_path / f"{name}.wav" for name in ("shake", "noise", "small", "short")]
    write_clip(files[0], 0.3 * Shake(("wood", "bronze", "wood"), 9).clip())
    write_clip(files[1], 0.1 * np.random.default_rng(0).standard_normal(132_300))
    write_clip(files[2], Shake(("wood", "bronze"), setting="tabletop").clip())
    write_clip(files[3], Shake(("wood", "wood")).clip()[:100_000])
    lines = run("infer", *files, "--scene", "box", "--json", "--jobs", 1).splitlines()
    shake, *others = map(json.loads, lines)
    assert (shake["materials"], shake["balls"], shake["poor_fit"]) == ("bronze+wood+wood", 3, None)
    assert sum(shake["probabilities"]["balls"].values()) == pytest.approx(1, abs=1e-3)
    assert [bool(other["poor_fit"]) for other in others] == [True] * 3


def test_a_users_own_function_can_name_the_balls(tmp_path):
    (tmp_path / "mine.py").write_text("def hear(samples): return {'materials': ['wood', 'bronze']}")
    model = model_named(f"{tmp_path / 'mine.py'}:hear", prior=ShakePrior())
    assert infer(np.arange(9000.0), model).estimate.latents()["materials"] == "bronze+wood"


def test_the_chain_accepts_by_equation_1():
    scores = {("aluminum",): [0.9], ("bronze",): [0.6], ("polystyrene",): [0.5], ("wood",): [0.1]}
    expected = np.eye(4)[0]
    for step in (1, 2, 3):
        likelihoods = np.exp((np.ravel([*scores.values()]) - 1) * (2.5 + step / 4))
        moves = np.minimum(1, likelihoods / likelihoods[:, None]) / 4
        expected = expected @ (moves + np.diag(1 - moves.sum(axis=1)))
    sampler, rng = Sampler(3, prior=ShakePrior(balls=1)), np.random.default_rng(0)
    ends = [sampler.walk(scores, ["aluminum"], rng).estimate.materials for _ in range(6000)]
    assert [ends.count(balls) / 6000 for balls in scores] == pytest.approx(expected, abs=0.012)


def test_a_tone_falls_in_its_mel_band_at_its_magnitude():
    mels = np.linspace(*1127 * np.log1p(np.array([125, 7500]) / 700), 66)
    pitch = 700 * np.expm1(mels[51] / 1127)
    patches = log_mel_patches(0.5 * np.sin(2 * np.pi * pitch * np.arange(132_300) / 44_100))
    assert patches.shape == (3, 96, 64)
    assert (patches.argmax(axis=2) == 50).all()
    # The triangles sum to one, and a Hann window's main lobe to about half the FFT's length.
    assert (np.exp(patches[1, 40]) - 0.01).sum() == pytest.approx(0.5 * 512 / 4 * 2, rel=0.06)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A file laid out as torchvggish's. Its dense layers repeat one row, which keeps it small."""
    torch.manual_seed(0)
    weights = {}
    for layer, (after, before) in CONVOLUTIONS.items():
        weights[f"features.{layer}.weight"] = torch.randn(after, before, 3, 3) / (4 * before) ** 0.5
        weights[f"features.{layer}.bias"] = torch.randn(after) / 10
    for layer, (after, before) in DENSE.items():
        weights[f"embeddings.{layer}.weight"] = (torch.rand(1, before) ** 9 / before).expand(
            after, -1
        )
        weights[f"embeddings.{layer}.bias"] = torch.rand(after) / 100
    file = tmp_path_factory.mktemp("published") / "vggish.pth"
    torch.save(weights, file)
    return file.rename(
        file.with_stem(f"vggish-{hashlib.sha256(file.read_bytes()).hexdigest()[:8]}")
    )


def test_published_weights_give_the_embedding_of_the_published_architecture(published):
    weights, patch = torch.load(published), torch.randn(96, 64) * torch.linspace(0, 3, 64)
    x = patch[None]
    for n in CONVOLUTIONS:
        x = functional.conv2d(
            x, weights[f"features.{n}.weight"], weights[f"features.{n}.bias"], 1, 1
        )
        x = x.relu() if n in (6, 11) else functional.max_pool2d(x.relu(), 2)
    x = torch.cat([x[:, row, column] for row in range(6) for column in range(4)])
    for n in DENSE:
        x = (weights[f"embeddings.{n}.weight"] @ x + weights[f"embeddings.{n}.bias"]).relu()
    network = initial_network(published)
    assert sum(p.numel() for p in network.parameters()) == 72_141_184 + 129 * 100 + 101 * 4
    assert torch.allclose(network.embed(patch[None])[0], x, rtol=1e-5)


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return self.file.touch, ()


def test_a_file_of_weights_runs_no_code(tmp_path):
    torch.save({"features.0.weight": Trap(tmp_path / "sprung")}, tmp_path / "trap.pth")
    with pytest.raises(InputError, match="plain tensors"):
        initial_network(tmp_path / "trap.pth")
    assert not (tmp_path / "sprung").exists()


def test_the_network_is_downloaded_trained_found_and_started_from(published, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with pytest.raises(InputError, match="`clonk train network --scene box --setting tabletop`"):
        model_named("hybrid", prior=ShakePrior(setting="tabletop"))
    handler = partial(SimpleHTTPRequestHandler, directory=published.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/{published.name}"
        missing = train._downloaded(address.replace("vggish", "other"), print)
        file, start = train.train_network(Conditions(), None, address, clips=4, passes=1, jobs=1)
        server.shutdown()
    assert missing is None
    assert start.startswith("from the published weights")
    # Adam's first step moves each weight by the learning rate.
    moved = (
        read_weights(file)[0]["features.0.bias"] - torch.load(published)["features.0.bias"].numpy()
    )
    assert np.median(np.abs(moved)) == pytest.approx(1e-4, rel=0.1)

    clip, one = Shake(("wood",), 3).clip(), ShakePrior(balls=1)
    guess, chain = (infer(clip, model_named(name, prior=one)) for name in ("network", "hybrid"))
    assert chain.states[0] == guess.estimate
    assert (len(chain.states), chain.estimate.materials) == (31, ("wood",))
    table = run("reproduce", "box", "--balls", 1, "-n", 3, "-o", tmp_path, "--jobs", 1)
    rows = {row["model"]: row for row in json.loads((tmp_path / "box-table1.json").read_text())}
    assert rows["guess"]["by_step"] == [0.25]
    assert rows["hybrid"]["by_step"][0] == pytest.approx(rows["network"]["by_step"][0])
    assert "trained from the published weights" in table
    assert (tmp_path / "box-figure4.png").read_bytes().startswith(b"\x89PNG")
    file.unlink()


@pytest.mark.parametrize("codec", ["mp3", "ogg"])
def test_lossy_compression_does_not_mislead_the_default(codec, tmp_path):
    prior, scores = ShakePrior(balls=3), []
    for shake in (dataset_event(prior, 7, index) for index in range(6)):
        soundfile.write(tmp_path / f"a.{codec}", shake.clip(), 44_100)
        found = infer(
            read_clip(tmp_path / f"a.{codec}"), model_named("tally", prior=prior)
        ).estimate
        scores.append(matching(joined(shake.materials), joined(found.materials)))
    assert np.mean(scores) > 0.9
