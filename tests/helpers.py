"""Running b2t as a user does, and small stand-ins for tests of the methods."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import yaml
from PIL import Image

from b2t.arrays import unit

B2T = str(Path(sys.executable).with_name("b2t"))
REPOSITORY = Path(__file__).parents[1]


def command(*arguments, cwd, ok=True, **environment):
    """Run a program and return all that it printed."""
    done = subprocess.run(
        list(map(str, arguments)),
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (done.returncode == 0) == ok, done.stdout
    return done.stdout


def b2t(*arguments, **options):
    return command(B2T, *arguments, **options)


def configure(folder, **config):
    (folder / "b2t.yaml").write_text(yaml.safe_dump(config))


def picture(path, colour="red"):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (32, 32), colour).save(path)
    return path


def stored_keys(store, stage):
    """Every key that was ever computed, once for each time."""
    return [
        key for part in store.glob(f"{stage}/*/*.parquet") for key in pl.read_parquet(part)["key"]
    ]


def toy_vector(text):
    """A stand-in for CLIP: the sum of one random direction per word."""
    total = np.zeros(256)
    for word in text.split():
        if word not in ("a", "photo", "of"):
            seed = int.from_bytes(hashlib.sha256(word.encode()).digest()[:4])
            total += np.random.default_rng(seed).normal(size=256)
    return unit(total)


def toy_embed(texts):
    return np.stack([toy_vector(text) for text in texts])
