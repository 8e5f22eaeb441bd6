"""Any layout in, the one images table out."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.corruptions import corrupt
from b2t.data.inspection import with_hashes
from b2t.data.layouts import celeba, dollar_street, folders, imagenet, parquet, table, waterbirds
from b2t.errors import B2TError

LAYOUTS: dict[str, Callable[[Source], pl.DataFrame]] = {
    "celeba": celeba.read,
    "dollar_street": dollar_street.read,
    "folders": folders.read,
    "imagenet": imagenet.read,
    "parquet": parquet.read,
    "table": table.read,
    "waterbirds": waterbirds.read,
}


def index_images(source: Source, seed: int, store: Path | None = None) -> pl.DataFrame:
    """Every image with its label, split, group, path, content hash and any problem, by name."""
    if not source.root.exists():
        remedy = f"Put the images there, or link to them. {source.origin}".strip()
        raise B2TError(f"{source.root} does not exist. {remedy}")
    images = LAYOUTS[source.layout](source).sort("image")
    if images.is_empty():
        raise B2TError(f"{source.root} holds no images.")
    if source.max_train_images is not None:
        is_train = pl.col("split").eq_missing("train")
        train = images.filter(is_train)
        kept = train.sample(min(source.max_train_images, train.height), seed=seed)
        images = pl.concat([kept, images.filter(~is_train)]).sort("image")
    images = with_hashes(images, store)
    if source.corruption:
        assert source.unpack_to is not None
        readable = pl.col("problem").is_null()
        copies = corrupt(images.filter(readable), source.corruption, source.unpack_to)
        return pl.concat([copies, images.filter(~readable)])
    return images
