"""Waterbirds as Sagawa et al. publish it: metadata.csv beside one folder per species."""

import polars as pl

from b2t.config import Source
from b2t.data.layouts.table import locate
from b2t.data.tables import read_table, split_names
from b2t.errors import B2TError, some


def read(source: Source) -> pl.DataFrame:
    metadata = source.root / "metadata.csv"
    if not metadata.is_file():
        raise B2TError(
            f"{source.root} has no metadata.csv. Put it and the species folders directly in there."
        )
    table = read_table(metadata)
    if missing := {"img_filename", "y", "split", "place"} - set(table.columns):
        raise B2TError(f"{metadata} lacks the columns {some(sorted(missing))}.")
    if table.filter(
        ~pl.all_horizontal(pl.col("y", "place").is_in(["0", "1"]).fill_null(False))
    ).height:
        raise B2TError(f"{metadata}: y and place must be 0 or 1 in every row.")
    rows = table.select(
        image="img_filename",
        label=pl.col("y").replace({"0": "landbird", "1": "waterbird"}),
        split=split_names(table["split"], metadata),
        group=pl.col("place").replace({"0": "land", "1": "water"}),
    )
    return locate(rows, source.root, metadata)
