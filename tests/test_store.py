import json
import random
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import torch
from helpers import REPOSITORY, stored_keys

from b2t import artifacts
from b2t.captioning import caption_each
from b2t.errors import B2TError
from b2t.models.cached import Models
from b2t.models.checkpoint import Checkpoint
from b2t.store import Shelf


def upper(keys, calls):
    def compute(positions):
        calls.extend(keys[position] for position in positions)
        return (pl.Series([keys[position].upper()]) for position in positions)

    return compute


def fetch(store, keys, calls, recipe=None):
    return Shelf(store, "stage", recipe or {"model": "m"}).fetch(keys, upper(keys, calls)).to_list()


def test_only_missing_keys_are_computed_and_each_once(tmp_path):
    calls = []
    assert fetch(tmp_path, ["a", "b", "a"], calls) == ["A", "B", "A"]
    assert fetch(tmp_path, ["c", "b"], calls) == ["C", "B"]
    assert calls == ["a", "b", "c"]


def test_another_recipe_shares_nothing(tmp_path):
    calls = []
    fetch(tmp_path, ["a"], calls)
    fetch(tmp_path, ["a"], calls, {"model": "other"})
    assert calls == ["a", "a"]


def test_values_before_a_failure_are_kept(tmp_path):
    def failing(positions):
        yield pl.Series(["A"])
        raise RuntimeError

    with pytest.raises(RuntimeError):
        Shelf(tmp_path, "stage", {"model": "m"}).fetch(["a", "b"], failing)
    calls = []
    assert fetch(tmp_path, ["a", "b"], calls) == ["A", "B"]
    assert calls == ["b"]


def test_jobs_that_race_agree_on_the_first_value(tmp_path):
    def slower_job(positions):
        fetch(tmp_path, ["a"], [])
        yield pl.Series(["late"])

    assert Shelf(tmp_path, "stage", {"model": "m"}).fetch(["a"], slower_job).to_list() == ["A"]


def test_a_damaged_part_is_set_aside_and_recomputed(tmp_path):
    fetch(tmp_path, ["a"], [])
    (part,) = tmp_path.glob("stage/*/*.parquet")
    part.write_bytes(part.read_bytes()[:40])
    calls = []
    assert fetch(tmp_path, ["a"], calls) == ["A"]
    assert calls == ["a"]
    assert part.with_suffix(".damaged").exists()


@pytest.mark.parametrize("seed", range(20))
def test_changed_bytes_never_become_a_value(tmp_path, seed):
    vectors, rng = (
        pl.Series(np.random.default_rng(0).random((8, 64), np.float32)),
        random.Random(seed),
    )
    arguments = (list("abcdefgh"), lambda positions: [vectors.gather(positions)])
    Shelf(tmp_path, "stage", {}).fetch(*arguments)
    (part,) = tmp_path.glob("stage/*/*.parquet")
    content = bytearray(part.read_bytes())
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    part.write_bytes(content)
    assert Shelf(tmp_path, "stage", {}).fetch(*arguments).to_list() == vectors.to_list()


@pytest.mark.parametrize("cut", [False, True])
def test_a_damaged_checkpoint_is_set_aside(tmp_path, cut):
    checkpoint = Checkpoint(tmp_path / "a.pt", {"layer": torch.nn.Linear(64, 64)}, 0)
    checkpoint.save({"epoch": 3}, last=True)
    assert checkpoint.restore() == {"epoch": 3}
    content = checkpoint.path.read_bytes()
    checkpoint.path.write_bytes(content[:8000] + (b"" if cut else bytes(8) + content[8008:]))
    assert checkpoint.restore() == {}
    assert [path.name for path in tmp_path.iterdir()] == ["a.damaged"]


def test_a_newer_format_is_refused_by_name(tmp_path):
    path = tmp_path / "future.parquet"
    artifacts.write(
        pl.DataFrame({"key": ["a"], "value": [1]}), path, "part", {"format_version": 99}
    )
    with pytest.raises(B2TError, match=r"future\.parquet has format version 99"):
        artifacts.read(path)


def test_a_store_of_format_1_still_serves(settings):
    """tests/stored/ is as b2t 0.1.0 wrote it. Never regenerate it: users have such stores."""
    models = Models(
        settings.runtime.model_copy(update={"store": REPOSITORY / "tests/stored/format_1"}), 1
    )
    image = pl.DataFrame(
        {
            "path": ["never opened"],
            "sha256": ["9396d9019a31b5cd5913324cd6427dce3a456b19c64ad7832745a979bfac2454"],
        }
    )
    assert caption_each(image, models, settings.captioning)["caption"].to_list() == [
        "a beach with sand and a yellow sun."
    ]
    assert models.embeddings(image.with_columns(image="path"), "timm/resnet50_clip.openai")[
        "embedding"
    ].dtype == pl.Array(pl.Float16, 1024)


def test_csv_text_is_no_formula(tmp_path):
    artifacts.write_csv(
        pl.DataFrame({"text": ["=1+1", "plain"], "number": [-1.0, 2.0]}), tmp_path / "t.csv"
    )
    assert (tmp_path / "t.csv").read_text() == "text,number\n'=1+1,-1.0\nplain,2.0\n"


@pytest.mark.parametrize("seed", range(10))
def test_values_survive_any_mix_of_fetches_damage_and_deletion(tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(25):
        keys = rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(0, 12))
        calls, stored = [], set(stored_keys(tmp_path, "stage"))
        parts, accident = list(tmp_path.glob("stage/*/*.parquet")), rng.random()
        if parts and accident < 0.3:
            part = rng.choice(parts)
            stored -= set(pl.read_parquet(part)["key"])
            part.write_bytes(part.read_bytes()[: rng.randrange(part.stat().st_size)])
        elif parts and accident < 0.4:
            shutil.rmtree(tmp_path / "stage")
            stored = set()
        assert fetch(tmp_path, keys, calls) == [key.upper() for key in keys]
        assert sorted(calls) == sorted(set(keys) - stored)


def test_a_store_that_is_deleted_midway_costs_only_time(tmp_path):
    accidents = [lambda: shutil.rmtree(tmp_path / "stage")]

    def compute(positions):
        for position in positions:
            yield pl.Series([position])
            if accidents:
                accidents.pop()()

    assert Shelf(tmp_path, "stage", {}, flush_seconds=0).fetch(list("abc"), compute).to_list() == [
        0,
        1,
        2,
    ]


def test_two_processes_that_fill_it_at_once_agree(tmp_path):
    code = (
        "import os, time, pathlib, polars as pl; from b2t.store import Shelf\n"
        "def compute(positions):\n"
        "    print('ready', flush=True); input()\n"
        "    for _ in positions: time.sleep(0.002); yield pl.Series([os.getpid()])\n"
        "print(Shelf(pathlib.Path(), 'stage', {}, 0).fetch(list(map(str, range(200))), "
        "compute).to_list())"
    )
    jobs = [
        subprocess.Popen(
            [sys.executable, "-c", code], cwd=tmp_path, stdin=-1, stdout=-1, text=True, bufsize=1
        )
        for _ in range(2)
    ]
    assert [job.stdout.readline() for job in jobs] == ["ready\n"] * 2
    for job in jobs:
        job.stdin.write("\n")
    first, second = (job.communicate()[0] for job in jobs)
    assert first == second
    assert len(json.loads(first)) == 200


def test_a_part_of_a_newer_format_is_refused_and_kept(tmp_path):
    fetch(tmp_path, ["a"], [])
    (part,) = tmp_path.glob("stage/*/*.parquet")
    artifacts.write(pl.read_parquet(part), part, "part", {"format_version": 99})
    with pytest.raises(B2TError, match=f"{part.name} has format version 99"):
        fetch(tmp_path, ["a"], [])
    assert part.exists()
