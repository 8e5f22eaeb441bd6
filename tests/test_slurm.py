"""The demo on a real Slurm."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl
import pytest
from helpers import B2T, REPOSITORY, b2t, configure, stored_keys

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("slurmctld") and os.geteuid() == 0),
        reason="needs root, slurm-wlm and munge",
    ),
]
SETTINGS = {"captioning": {"correct_per_class": 4}, "runtime": {"flush_seconds": 1}}


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def cluster(monkeypatch):
    # Not under tmp_path: a socket's path must be short.
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([REPOSITORY / "tests/slurm.sh", folder]) as daemons,
    ):
        monkeypatch.setenv("PATH", f"{folder}/bin", prepend=os.pathsep)
        try:
            deadline = time.monotonic() + 60
            while not Path(folder, "slurmd.pid").exists() or ask("sinfo", "-ho", "%t") != "idle":
                assert time.monotonic() < deadline, "Slurm did not start"
                time.sleep(0.5)
            yield
        finally:
            ask("scancel", "--user", "root")
            daemons.terminate()


def test_a_cancelled_job_and_shards_give_the_tables_of_a_local_run(cluster, tmp_path):
    local, remote = tmp_path / "local", tmp_path / "remote"
    for folder, shards in ((local, 1), (remote, 2)):
        folder.mkdir()
        configure(folder, shards=shards, **SETTINGS)
    b2t("run", cwd=local)
    options = (
        "--workflow-profile slurm --slurm-no-account --slurm-status-command squeue --max-threads 2 "
        "--slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2"
    )
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen([B2T, "run", *options.split()], cwd=remote, stdout=log, stderr=log) as run,
    ):
        while run.poll() is None and not stored_keys(remote / "store", "captions"):
            time.sleep(0.2)
        assert run.poll() is None, (tmp_path / "log").read_text()
        jobs = [
            line.split("|") for line in ask("squeue", "-ht", "running", "-o", "%i|%k").splitlines()
        ]
        (captioning,) = (number for number, rule in jobs if "caption_images_shard" in rule)
        assert "gpu" in ask("scontrol", "show", "job", captioning)
        ask("scancel", captioning)
    output = (tmp_path / "log").read_text()
    assert run.returncode == 0, output
    assert "CANCELLED" in output
    assert "localrule download_models" in output
    captions = stored_keys(remote / "store", "captions")
    assert len(captions) == len(set(captions))
    for name in ("table1", "erm/debiased", "erm/findings"):
        theirs, ours = (
            pl.read_parquet(folder / f"results/demo/{name}.parquet") for folder in (local, remote)
        )
        assert ours.equals(theirs), name
