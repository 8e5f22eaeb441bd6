"""Waterbirds as Sagawa et al., WILDS, SubpopBench or Hugging Face lay it out."""

from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.columns import flags, require_filled, split_names
from b2t.data.layouts import parquet
from b2t.data.layouts.table import locate
from b2t.data.tables import read_table, require_columns
from b2t.errors import B2TError

# Where the species folders are, below the root.
FOLDERS = ("waterbirds_v1.0", "waterbird_complete95_forest2water2", "")
CLASSES, PLACES = {"0": "landbird", "1": "waterbird"}, {"0": "land", "1": "water"}


def metadata_file(root: Path) -> Path | None:
    places = [
        *(root / folder / "metadata.csv" for folder in reversed(FOLDERS)),
        root / "metadata_waterbirds.csv",
    ]
    return next(filter(Path.is_file, places), None)


def read(source: Source) -> pl.DataFrame:
    root = source.root
    if metadata := metadata_file(root):
        folder = next(root / name for name in FOLDERS if (root / name).is_dir())
        rows = locate(_listed(metadata), folder, metadata)
    elif parquet.files_with_images(root):
        rows = parquet.read(source.model_copy(update={"target": "label", "attribute": "place"}))
    else:
        raise B2TError(
            f"{root} has no metadata.csv. Put it and the species folders directly in there."
        )
    return rows.with_columns(pl.col("label").replace(CLASSES), pl.col("group").replace(PLACES))


def _listed(metadata: Path) -> pl.DataFrame:
    table = read_table(metadata, ("y", "split"))
    if "place" not in table.columns:  # SubpopBench's names.
        table = table.rename({"filename": "img_filename", "a": "place"}, strict=False)
    require_columns(table, ("img_filename", "place"), metadata)
    require_filled(table, ("img_filename", "split"), metadata)
    label, group = (
        flags(column, "0", metadata).cast(pl.Int8).cast(pl.String) for column in table["y", "place"]
    )
    return table.select(
        image="img_filename", label=label, split=split_names(table["split"], metadata), group=group
    )
