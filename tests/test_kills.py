"""SIGKILL at random points of each long stage, five times each."""

import random
import shutil
import subprocess
import time
from contextlib import suppress

import polars as pl
import psutil
import pytest
import torch
from helpers import B2T, b2t, configure, stored_keys
from pipelines import small_pipeline

pytestmark = pytest.mark.slow
KILLS, FLUSH_SECONDS = 5, 0.5


def kill_and_finish(arguments, folder, progress):
    """Each run gets further than the last before it dies. Returns the progress at each kill."""
    rng, reached = random.Random(0), []
    for number in range(KILLS):
        before = progress()
        with (folder / "log").open("w") as log:
            run = psutil.Popen(
                [B2T, *map(str, arguments)], cwd=folder, stdout=log, stderr=subprocess.STDOUT
            )
        while progress() == before:
            assert run.poll() is None, (folder / "log").read_text()
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 1.5 * FLUSH_SECONDS))
        family = [run, *run.children(recursive=True)]
        # `b2t audit` must take its jobs with it.
        for process in family[:1] if arguments[0] == "audit" and number % 2 else family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        assert run.wait() != 0
        time.sleep(0.5)
        assert all(_is_gone(process) for process in family)
        reached.append(progress())
    b2t(*arguments, cwd=folder)
    return reached


def _is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def each_once(folder, stage, arguments, total):
    """What was stored before a kill is never computed again."""
    reached = kill_and_finish(arguments, folder, lambda: len(stored_keys(folder / "store", stage)))
    keys = stored_keys(folder / "store", stage)
    assert reached[-1] < len(keys) == len(set(keys)) == total


def test_captioning(drawn, tmp_path):
    rows = pl.read_csv(drawn / "images.csv").filter(split="validation")
    rows.with_columns(prediction=pl.col("label").reverse()).write_csv(tmp_path / "preds.csv")
    configure(tmp_path, runtime={"flush_seconds": FLUSH_SECONDS}, captioning={"max_tokens": 4})
    each_once(
        tmp_path, "captions", ("audit", drawn, "--predictions", "preds.csv", "--out", "."), 96
    )
    assert (
        pl.read_parquet(tmp_path / "results/audit/preds/captions.parquet")["caption"].count() == 96
    )


def test_embedding(real_data, tmp_path):
    configure(
        tmp_path,
        runtime={"flush_seconds": FLUSH_SECONDS, "precision": "float32"},
        datasets={"waterbirds": {"images": {"root": str(real_data / "waterbirds-mini")}}},
    )
    target = "results/waterbirds/embeddings/clip_rn50.parquet"
    each_once(tmp_path, "image_embeddings", ("run", target), 600)
    assert pl.read_parquet(tmp_path / target)["embedding"].count() == 600


def test_generation(tmp_path):
    small_pipeline("sd1").save_pretrained(tmp_path / "model")
    configure(
        tmp_path,
        runtime={"flush_seconds": FLUSH_SECONDS},
        generation={"model": "model", "images": 1000},
        prompt_sets={"mine": {"prompts": ["a circle"]}},
    )
    each_once(tmp_path, "generated", ("run", "results/mine/generated.parquet"), 1000)
    assert len(list((tmp_path / "results/mine/generated").glob("*.png"))) == 1000


def test_training(tmp_path):
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    for folder in (broken, whole):
        folder.mkdir()
        training = {"autoencoder_steps": 100, "denoiser_steps": 200}
        configure(
            folder,
            runtime={"flush_seconds": FLUSH_SECONDS},
            prompt_sets={"demo_t2i": {"train": training}},
        )
    arguments = ("run", "results/demo_t2i/model")
    kill_and_finish(
        arguments, broken, lambda: [file.stat().st_mtime for file in broken.glob("store/*/*/*.pt")]
    )
    b2t(*arguments, cwd=whole)
    weights = "results/demo_t2i/model/unet/diffusion_pytorch_model.safetensors"
    assert (broken / weights).read_bytes() == (whole / weights).read_bytes()


def test_fine_tuning(tmp_path):
    small = {"backbone": "resnet18", "epochs": 12, "batch_size": 16, "image_size": 64}
    settings = {
        "finetuning": small,
        "datasets": {"demo": {"quick": True, "contexts": [{"words": ["beach"]}]}},
    }
    target, folders = (
        "results/demo/finetuned/gdro_b2t-0-0.parquet",
        [tmp_path / "broken", tmp_path / "whole"],
    )
    for folder in folders:
        folder.mkdir()
        configure(folder, runtime={"flush_seconds": FLUSH_SECONDS}, **settings)
    broken, whole = folders
    kill_and_finish(
        ("run", target),
        broken,
        lambda: [file.stat().st_mtime for file in broken.glob("store/*/*.pt")],
    )
    shutil.copytree(broken / "store", whole / "store", ignore=shutil.ignore_patterns("checkpoints"))
    b2t("run", target, cwd=whole)
    first, second = (torch.load(next(folder.glob("store/*/*.pt")))["model"] for folder in folders)
    assert all(tensor.equal(second[name]) for name, tensor in first.items())
    assert pl.read_parquet(broken / target).equals(pl.read_parquet(whole / target))
