"""Any layout in, the one images table out."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.layouts import celeba, folders, parquet, table, waterbirds
from b2t.errors import B2TError, some
from b2t.progress import Bar
from b2t.store import file_digest

LAYOUTS: dict[str, Callable[[Source], pl.DataFrame]] = {
    "celeba": celeba.read,
    "folders": folders.read,
    "parquet": parquet.read,
    "table": table.read,
    "waterbirds": waterbirds.read,
}


def index_images(source: Source, seed: int) -> pl.DataFrame:
    """Every image with its label, split, group, path and content hash, sorted by name."""
    if not source.root.exists():
        raise B2TError(f"{source.root} does not exist. Put the images there, or link to them.")
    images = LAYOUTS[source.layout](source).sort("image")
    if images.is_empty():
        raise B2TError(f"{source.root} holds no images.")
    if source.max_train_images is not None:
        is_train = pl.col("split").eq_missing("train")
        train = images.filter(is_train)
        kept = train.sample(min(source.max_train_images, train.height), seed=seed)
        images = pl.concat([kept, images.filter(~is_train)]).sort("image")
    return with_hashes(images)


def with_hashes(images: pl.DataFrame) -> pl.DataFrame:
    paths = [Path(path) for path in images["path"]]
    require_files(paths)
    with ThreadPoolExecutor(4) as pool:
        hashes = list(Bar(pool.map(file_digest, paths), desc="Indexing", total=len(paths)))
    return images.with_columns(sha256=pl.Series(hashes))


def require_files(paths: list[Path]) -> None:
    if missing := [path for path in paths if not path.is_file()]:
        raise B2TError(
            f"{len(missing)} of {len(paths)} listed images do not exist: {some(missing, 3)}. "
            "Paths in a table must be absolute or relative to the images folder."
        )
