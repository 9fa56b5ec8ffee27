"""Real processes: ranks, sweeps, launchers and signals."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from genofold.orca.layers import weights_digest
from genofold.orca.model import load_model

COMMAND = [Path(sys.executable).with_name("genofold"), "train"]
JOB = [
    "experiment=debug",
    "stage1.steps=40",
    "stage1.validate_every=7",
    "stage1.average_last=0.9",
    "stage2.steps=20",
    "stage2.validate_every=6",
    "trainer.accumulate=2",
    "net.architecture.dropout=0.2",
    "evaluation.stride=8",
    "evaluation.trans_windows=1",
]


def result(folder):
    metrics = json.loads((folder / "metrics.json").read_text())
    scores = {key: value for key, value in metrics.items() if not key.endswith("seconds")}
    return weights_digest(load_model(folder).network), scores


@pytest.fixture(scope="module")
def alone(genofold, tmp_path_factory):
    """The job by itself and uninterrupted, for each number of ranks."""
    folders = {ranks: tmp_path_factory.mktemp(f"alone{ranks}") for ranks in (1, 2)}
    for ranks, out in folders.items():
        genofold("train", *JOB, f"trainer.devices={ranks}", f"out={out}", timeout=600)
    return folders


def test_two_ranks_train_every_stage_and_one_writes(alone):
    assert load_model(alone[2]).blueprint.stages == (1, 2, 3)
    assert [result(alone[ranks])[1]["world_size"] for ranks in (1, 2)] == [1, 2]
    (log,) = alone[2].glob("logs/*/metrics.csv")
    logs = [pd.read_csv(path) for path in (log, alone[1] / "logs/version_0/metrics.csv")]
    assert logs[0]["train/windows_per_second/stage3"].max() > 0
    # Pooled over the ranks, validation has seen the same pixels as one rank does.
    pooled, single = (table.filter(like="validation/mse_of_zero").mean() for table in logs)
    assert len(pooled) == 18
    pd.testing.assert_series_equal(pooled, single, rtol=1e-6)


def test_a_sweep_mixes_ranks_and_outlives_a_failed_job(genofold, alone, tmp_path):
    said = genofold("train", *JOB, "-m", "trainer.devices=2,3,1", f"out={tmp_path}", ok=False)
    assert "does not divide among 3 devices" in said.stderr and "Traceback" not in said.stderr
    assert [result(tmp_path / job) for job in "02"] == [result(alone[2]), result(alone[1])]


def test_submitit_runs_each_job_as_if_alone(genofold, alone, tmp_path):
    genofold("train", *JOB, "launcher=local", "trainer.devices=1,2", f"out={tmp_path}", timeout=900)
    assert [result(tmp_path / job) for job in "01"] == [result(alone[1]), result(alone[2])]


def test_two_nodes_equal_two_ranks_on_one(alone, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    command = [*COMMAND, *JOB, "trainer.nodes=2", f"out={tmp_path}"]
    nodes = [subprocess.Popen(command, env=os.environ | meeting | {"NODE_RANK": n}) for n in "01"]
    assert [node.wait(600) for node in nodes] == [0, 0]
    assert result(tmp_path) == result(alone[2])


def interrupt(arguments, line, stop, **options):
    """Start a job, stop it once it prints a line, and wait until all of its ranks have gone."""
    command = [*COMMAND, *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        said = ""
        while line not in said:
            more = process.stderr.readline()
            assert more, said
            said += more
        stop(process)
        said += process.stderr.read()
    return process.returncode, said


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_stopped_run_resumes_to_the_same_weights(genofold, alone, tmp_path, ranks):
    job = [*JOB, f"trainer.devices={ranks}"]  # without out=, as a user may type it
    status, said = interrupt(job, "step 7 of 40", subprocess.Popen.terminate, cwd=tmp_path)
    assert status == 128 + signal.SIGTERM and "The same command resumes" in said
    status, said = interrupt(job, "step 12 of 20", subprocess.Popen.kill, cwd=tmp_path)
    assert status == -signal.SIGKILL and "step 7 of 40" not in said
    said = genofold("train", *job, cwd=tmp_path, timeout=600).stderr
    assert "Stage 1" not in said.partition("Stage 3")[0] and "step 6 of 20" not in said
    (out,) = tmp_path.glob("outputs/train/*")
    assert result(out) == result(alone[ranks])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR2])
def test_a_signal_to_a_whole_sweep_saves_its_job_and_ends_it(tmp_path, number):
    sweep = [*JOB, "-m", "seed=0,1", "trainer.workers=1", f"out={tmp_path}"]
    status, said = interrupt(
        sweep, "step 7 of 40", lambda job: os.killpg(job.pid, number), start_new_session=True
    )
    assert status and "The same command resumes" in said and "Traceback" not in said
    assert (tmp_path / "0/checkpoints/stage1/last.ckpt").exists() and not (tmp_path / "1").exists()
