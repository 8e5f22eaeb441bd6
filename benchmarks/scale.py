"""`b2t audit` on many images, with stand-ins for their embeddings and captions.

python benchmarks/scale.py 130000 1300000

The images are single pixels. Snow hurts every class, and one class in twenty has a bias of its own.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from timing import run_b2t

from b2t.arrays import FloatArray, unit
from b2t.config_files import load_settings
from b2t.data.vocabulary import built_in_vocabulary
from b2t.locations import DEFAULTS
from b2t.models.cached import Models
from b2t.store import file_digest

CLASSES, PART = 1000, 500


def lay_out(folder: Path, count: int) -> None:
    rng, words = np.random.default_rng(0), np.array(built_in_vocabulary()[:140])
    label, snow = np.arange(count) % CLASSES, rng.random(count) < 0.1
    scene = np.where(
        rng.random(count) < 0.2, label % len(words), rng.integers(len(words), size=count)
    )
    own_bias = (scene == label % len(words)) & (label % 20 == 0)
    wrong = rng.random(count) < 0.1 + 0.3 * snow + 0.4 * own_bias
    names = [f"{label[number]}/{number}.ppm" for number in range(count)]
    for number in range(CLASSES):
        (folder / f"images/{number}").mkdir(parents=True)
    hashes = []
    for number, name in enumerate(names):
        (path := folder / "images" / name).write_bytes(b"P6 1 1 255 " + number.to_bytes(3))
        hashes.append(file_digest(path))
    rows = pl.DataFrame({"image": names, "label": label, "prediction": (label + wrong) % CLASSES})
    caption = (
        "an animal near a "
        + pl.Series(words[scene])
        + pl.Series(np.where(snow, " in the snow.", "."))
    )
    captioned = pl.Series((wrong & (rng.random(count) < 0.7)) | (rng.random(count) < 0.05))
    rows.with_columns(
        label=pl.format("class {}", "label"),
        prediction=pl.format("class {}", "prediction"),
        caption=pl.when(captioned).then(caption),
    ).write_csv(folder / "predictions.csv")

    settings = load_settings(
        DEFAULTS, {"runtime": {"store": folder / "out/store", "flush_seconds": 0}}
    )
    models, clip = Models(settings.runtime, 2), settings.encoders[settings.scoring.clip]
    texts = models.text_embeddings([f"a photo of a {word}" for word in (*words, "snow")], clip)
    noise = rng.normal(0, 0.03, (20_011, texts.shape[1])).astype(np.float32)

    def stand_ins(*_: object) -> Iterator[FloatArray]:
        for start in range(0, count, PART):
            part = slice(start, start + PART)
            signal = texts[scene[part]] + snow[part, None] * texts[-1]
            yield unit(signal + noise[rng.integers(len(noise), size=len(signal))]).astype(
                np.float16
            )

    models.fetch("image_embeddings", models.pin(clip).identity, hashes, hashes, stand_ins)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            lay_out(folder := Path(scratch), count)
            time, memory = run_b2t(
                "audit", "images", "--predictions", "predictions.csv", "--out", "out", cwd=folder
            )
            findings = pl.read_parquet(folder / "out/results/audit/predictions/findings.parquet")
            page = (folder / "out/results/audit/report.html").stat().st_size / 1e6
            print(
                f"{count:,} images in {count // PART:,} parts: {time:.0f} s, {memory:.1f} GB, a "
                f"page of {page:.1f} MB, "
                f"{findings.height} findings led by {findings['keyword'][0]!r}",
                flush=True,
            )
