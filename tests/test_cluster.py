"""A real Dask scheduler and two workers on loopback."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client

from clonk.analysis.report import write_report
from clonk.stimuli.bank import bank_folder
from clonk.stimuli.dataset import write_dataset
from clonk.stimuli.errors import InputError


class Cluster(ExitStack):
    def start(self, program, *arguments, **environment):
        command = [sys.executable, "-P", "-m", f"distributed.cli.dask_{program}", *arguments]
        options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            command + options, env=os.environ | environment, stderr=subprocess.DEVNULL
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def add_workers(self, count, **environment):
        arguments = self.address, "--no-nanny", "--nthreads", "1"
        workers = [self.start("worker", *arguments, **environment) for _ in range(count)]
        with Client(self.address, timeout=60) as client:
            client.wait_for_workers(count, timeout=60)
        return workers


@pytest.fixture
def cluster():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Cluster() as running:
        running.address = f"tcp://127.0.0.1:{port}"
        running.start("scheduler", "--port", str(port))
        yield running


def test_clips_and_model_runs_are_the_same_although_a_worker_is_killed(cluster, study, tmp_path):
    doomed, _ = cluster.add_workers(2)

    def kill_midway(work, done, total):
        if done == 100:
            doomed.kill()

    write_dataset(tmp_path / "far", 400, scheduler=cluster.address, progress=kill_midway)
    assert doomed.wait() < 0
    write_dataset(tmp_path / "near", 400, jobs=1)
    for file in (tmp_path / "near").iterdir():
        assert file.read_bytes() == (tmp_path / "far" / file.name).read_bytes()

    far = write_report(study, scheduler=cluster.address).summary
    shutil.rmtree(study / "models")
    assert write_report(study, jobs=1).summary == far


def test_a_worker_with_another_bank_is_refused(cluster, tmp_path):
    other = shutil.copytree(bank_folder(), tmp_path / "bank")
    shutil.copy(other / "disc.npz", other / "torus.npz")
    cluster.add_workers(1, CLONK_BANK=str(other))
    with pytest.raises(InputError, match="another version of clonk or of its bank"):
        write_dataset(tmp_path / "clips", 5, scheduler=cluster.address)
    assert not list((tmp_path / "clips").glob("*.wav"))
