"""A table of image paths and labels. A predictions file is one too."""

import os
from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.columns import read_columns
from b2t.errors import B2TError, some


def read(source: Source) -> pl.DataFrame:
    assert source.table is not None
    rows = read_columns(source.table, required=("image", "label"), named=source.columns)
    return locate(rows.select("image", "label", "split", "group"), source.root, source.table)


def locate(rows: pl.DataFrame, root: Path, table: str | Path) -> pl.DataFrame:
    """Give each image one name, relative to `root` where it is inside, and its full path."""
    prefixes = [
        f"{folder}{os.sep}" for folder in (os.path.normpath(root.absolute()), root.resolve())
    ]

    def name(written: str) -> str:
        path = os.path.normpath(written.replace("\\", "/"))
        return next((path.removeprefix(top) for top in prefixes if path.startswith(top)), path)

    names = [name(written) for written in rows["image"]]
    paths = [image if image.startswith(os.sep) else prefixes[0] + image for image in names]
    rows = rows.with_columns(image=pl.Series(names), path=pl.Series(paths)).unique(
        maintain_order=True
    )
    if (clashes := rows.filter(pl.col("image").is_duplicated())["image"]).len():
        raise B2TError(
            f"{table} has rows that disagree about {some(clashes.unique().sort())}. "
            "Keep one row per image."
        )
    return rows
