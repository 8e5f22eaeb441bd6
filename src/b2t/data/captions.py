"""Captions that another program wrote."""

from pathlib import Path

import polars as pl

from b2t.data.columns import read_columns
from b2t.data.layouts.table import locate
from b2t.errors import B2TError, some


def imported_captions(path: Path, images: pl.Series) -> pl.Series:
    """Each image's caption from a table with `image` and `caption`; null where it has none."""
    listed = read_columns(path, required=("image", "caption")).select("image", "caption")
    rows = images.to_frame().join(
        locate(listed, path.parent, path), on="image", how="left", maintain_order="left"
    )
    if rows.height and rows["caption"].is_null().all():
        raise B2TError(
            f"{path} has no caption for any audited image. It names them like "
            f"{some(listed['image'].head(2))}, the data set like {some(images.head(2))}."
        )
    return rows["caption"]
