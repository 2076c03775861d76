"""The trained models, and training."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from clonk.model import training
from clonk.model.infer import infer
from clonk.model.networks.examples import examples, training_clips
from clonk.model.networks.modules import SoundNet
from clonk.model.networks.outputs import (
    coarse_labels,
    drop_from_coarse,
    drop_from_full,
    full_labels,
)
from clonk.model.networks.train import RECIPES, train
from clonk.model.registry import model_named
from clonk.model.unsupervised import Unsupervised
from clonk.model.weights import SHIPPED, read_weights
from clonk.stimuli.dataset import dataset_drop
from clonk.stimuli.errors import InputError
from clonk.stimuli.parallel import silent
from clonk.stimuli.prior import PAPER, choose_drop
from clonk.stimuli.render import render


def test_labels_lead_back_to_drops_that_have_them():
    rng = np.random.default_rng(0)
    for drop in map(choose_drop, range(40)):
        full, coarse = full_labels(drop), coarse_labels(drop)
        assert (len(full), len(coarse)) == (28, 8)
        found = drop_from_full(full, rng)
        assert (found.shape, found.specific_modulus) == (drop.shape, drop.specific_modulus)
        for name in ("height", "alpha", "beta", "restitution"):
            assert getattr(found, name) == pytest.approx(getattr(drop, name), rel=1e-5)
        assert np.array_equal(coarse_labels(drop_from_coarse(coarse, rng)), coarse)


def test_training_clips_are_the_engines_and_none_is_a_datasets():
    stream = training_clips(0, 0)
    clips = [next(stream) for _ in range(10)]
    for drop, samples in clips:
        assert np.array_equal(samples, render(drop))
    assert next(training_clips(0, 7))[0] == clips[7][0]
    assert not {drop.height for drop, _ in clips} & {dataset_drop(0, i).height for i in range(10)}


def test_self_supervised_labels_are_the_samplers_estimates(tmp_path):
    labels = examples(tmp_path, "1", 2, 0, 1, silent)["full"]
    drop, samples = next(training_clips(0, 1))
    assert labels[1] == pytest.approx(
        full_labels(infer(samples, Unsupervised(1)).estimate), abs=2e-3
    )
    assert labels[1] != pytest.approx(full_labels(drop), abs=0.1)


def test_the_shipped_weights_are_small_and_made_by_the_default_recipes():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 10_000_000
    for name, recipe in RECIPES.items():
        command = read_weights(SHIPPED / f"{name}.safetensors")[1]["command"]
        assert (
            f"train {name} --network spectral --clips {recipe.clips} --passes {recipe.passes}"
            in command
        )


def test_the_shipped_networks_hear_unseen_clips():
    full, weak = model_named("fully-supervised"), model_named("weakly-supervised", 1)
    right = np.zeros(3)
    for drop in map(choose_drop, range(20)):
        samples = render(drop) / 7
        found, start = infer(samples, full).estimate, infer(samples, weak).states[0]
        same = np.array_equal(coarse_labels(start)[:4], coarse_labels(drop)[:4])
        right += found.shape == drop.shape, found.specific_modulus == drop.specific_modulus, same
    assert (right >= [19, 19, 16]).all()


def test_self_supervised_starts_the_sampler_at_its_networks_guess():
    model, samples = model_named("self-supervised", 2), render(choose_drop(0))
    result, guess = (
        infer(samples, model),
        drop_from_full(model.outputs(samples), np.random.default_rng(0)),
    )
    assert len(result.states) == 3
    assert replace(result.states[0], rotation=guess.rotation) == guess


def test_interrupted_training_ends_with_the_same_weights(tmp_path, monkeypatch):
    def interrupt(work, done, total):
        if work == "Training" and done == 5:
            raise KeyboardInterrupt

    def run(folder, progress=silent, passes=4):
        return train(
            "fully-supervised", tmp_path / folder, "spectral", 48, passes, jobs=1, progress=progress
        )

    monkeypatch.setattr(training, "_CHECKPOINT_EVERY", 0)
    with pytest.raises(KeyboardInterrupt):
        run("resumed", interrupt)
    monkeypatch.undo()
    steps = []
    resumed = read_weights(run("resumed", lambda work, done, total: steps.append(done)))[0]
    straight = read_weights(file := run("straight"))[0]
    assert steps == list(range(6, 13))
    assert all(np.array_equal(resumed[name], straight[name]) for name in straight)
    # NumPy listens with what PyTorch learned.
    model, taught = model_named("fully-supervised", weights=file), islice(training_clips(0, 0), 48)
    right = [infer(samples, model).estimate.shape == drop.shape for drop, samples in taught]
    assert sum(right) > 12  # guessing gets 3.4
    with pytest.raises(InputError, match="another run"):
        run("straight", passes=5)


def test_soundnet_has_the_papers_layers_and_trains(tmp_path):
    assert SoundNet(28).layers(torch.zeros(2, 1, 132_300)).shape == (2, 1024, 5)
    file = train("weakly-supervised", tmp_path, "soundnet", clips=4, jobs=1)
    model = model_named("weakly-supervised", 1, weights=file)
    first, second = (model.outputs(render(choose_drop(seed))) for seed in (0, 1))
    assert first.shape == (8,)
    assert not np.array_equal(first, second)


def test_weights_of_another_kind_or_scene_are_refused(tmp_path):
    torch.save({"weight": torch.zeros(1)}, tmp_path / "pickled.pth")
    with pytest.raises(InputError, match="not a safetensors file"):
        model_named("fully-supervised", weights=tmp_path / "pickled.pth")
    with pytest.raises(InputError, match="no weights of fully-supervised"):
        model_named("fully-supervised", weights=SHIPPED / "weakly-supervised.safetensors")
    with pytest.raises(InputError, match="only the paper's"):
        model_named("fully-supervised", prior=replace(PAPER, size=0.4))
