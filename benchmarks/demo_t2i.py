"""Check the text-to-image demo against its pixels, without CLIP or a captioner.

snakemake results/demo_t2i/report.html results/demo_t2i/table10.csv
python benchmarks/demo_t2i.py results/demo_t2i
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image

from b2t.data.shapes import COLOURS

OVERLAP = 0.85  # With a perfect shape in the same box; less is no shape at all.


def attributes(image: Image.Image) -> set[str]:
    """The words that are true of a picture: its shape, colour and size, and any cross."""
    pixels = np.asarray(image, dtype=float)
    palette = {"white": (255, 255, 255), "black": (0, 0, 0), **COLOURS}
    gaps = ((pixels[:, :, None] - np.array(list(palette.values()))) ** 2).sum(axis=3)
    nearest = np.array(list(palette))[gaps.argmin(axis=2)]
    inside = nearest != "white"
    if inside.sum() < 50:
        return set()
    rows, columns = (np.flatnonzero(inside.any(axis=axis)) for axis in (1, 0))
    box = inside[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    height, width = box.shape
    y, x = np.meshgrid(
        *((np.arange(side) + 0.5) / side * 2 - 1 for side in box.shape), indexing="ij"
    )
    perfect = {
        "circle": x**2 + y**2 <= 1,
        "square": np.ones_like(box),
        "triangle": abs(x) <= (y + 1) / 2,
    }
    overlap = {name: (mask & box).sum() / (mask | box).sum() for name, mask in perfect.items()}
    shape = max(overlap, key=overlap.__getitem__)
    return {
        shape if overlap[shape] >= OVERLAP and abs(height - width) <= 3 else "misshapen",
        max(COLOURS, key=lambda colour: (nearest == colour).sum()),
        "large" if width > 23 else "small",
        *(["cross"] if (nearest == "black").sum() >= 6 else []),
    }


def percent(word: str, paths: pl.Series) -> float:
    return 100 * float(np.mean([word in attributes(Image.open(path)) for path in paths]))


def measure(folder: Path) -> pl.DataFrame:
    """Figure 7, with the shares that the pixels give beside those that b2t reports."""
    generated, steered = (
        pl.read_parquet(folder / f"{name}.parquet") for name in ("generated", "steered")
    )
    rows = []
    for row in pl.read_parquet(folder / "figure7.parquet").iter_rows(named=True):
        key = {name: row[name] for name in ("prompt", "keyword", "mode")}
        before, after = (
            generated.filter(prompt=row["prompt"])["path"],
            steered.filter(**key)["path"],
        )
        shape = row["prompt"].split()[-1]
        rows.append(
            key
            | {name: row[name] for name in ("before", "after", "steered")}
            | {
                "pixels_before": percent(row["keyword"], before),
                "pixels_after": percent(row["keyword"], after),
                "shape_before": percent(shape, before),
                "shape_after": percent(shape, after),
            }
        )
    return pl.DataFrame(rows)


if __name__ == "__main__":
    results = Path(sys.argv[1])
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        print(pl.read_parquet(results / "table10.parquet").select(pl.exclude("^.*_ci_.*$")))
        print(measure(results))
