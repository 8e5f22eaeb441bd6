"""Each listed file's content hash, and whether it can be read as an image."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from b2t.data.decode import UnreadableError, read_image
from b2t.errors import B2TError, some
from b2t.progress import Bar
from b2t.store import Shelf, file_state

# A run goes on without this many images, or this share of them, but never without half.
MOST_SKIPPED, MOST_SKIPPED_SHARE = 3, 0.05
MISSING = "does not exist"
VERSION = 1  # Raise it when the decoder accepts other files.
FINDING = pl.Struct({"sha256": pl.String, "problem": pl.String})


def with_hashes(images: pl.DataFrame, store: Path | None = None) -> pl.DataFrame:
    """Add `sha256` and `problem`. With a store, a file is read again only if it was written to."""
    paths = images["path"]

    def compute(positions: list[int]) -> Iterator[pl.Series]:
        with (
            ThreadPoolExecutor(pl.thread_pool_size()) as pool,
            Bar(desc="Indexing", total=len(positions)) as bar,
        ):
            for start in range(0, len(positions), 256):
                batch = paths.gather(positions[start : start + 256])
                yield pl.Series(list(pool.map(_inspect, batch)), dtype=FINDING)
                bar.update(len(batch))

    found = pl.repeat(None, len(paths), dtype=FINDING, eager=True)
    if store is not None:
        keys = [file_state(path) for path in paths]
        found = Shelf(store, "files", {"stage_version": VERSION}).fetch(keys, compute).cast(FINDING)
    known = found.struct.unnest().with_row_index()
    # A stored problem may have been another user's, or the disk's for a moment.
    doubtful = known.filter(pl.col("sha256").is_null() | pl.col("problem").is_not_null())["index"]
    fresh = pl.concat([found.clear(), *compute(doubtful.to_list())]).struct.unnest()
    known = known.update(fresh.with_columns(doubtful), on="index", include_nulls=True)
    return images.with_columns(known.drop("index"))


def _inspect(path: str) -> dict[str, str | None]:
    try:
        if not (place := Path(path)).is_file():
            return {"sha256": None, "problem": MISSING}
        with place.open("rb") as file:
            read_image(file, at_least=1)  # First, so that a huge image is never read in full.
            file.seek(0)
            return {"sha256": hashlib.sha256(file.read()).hexdigest(), "problem": None}
    except UnreadableError as error:
        return {"sha256": None, "problem": str(error)}
    except OSError as error:
        return {"sha256": None, "problem": f"cannot be opened ({error.strerror})"}


def split_skipped(images: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The usable images, and the `image` and `problem` of the rest."""
    skipped = images.drop_nulls("problem")
    require_few(skipped.select("path", "problem").rows(), images.height)
    return images.filter(pl.col("problem").is_null()).drop("problem"), skipped.select(
        "image", "problem"
    )


def require_few(problems: list[tuple[str, str]], listed: int) -> None:
    if len(problems) > min(max(MOST_SKIPPED, MOST_SKIPPED_SHARE * listed), (listed - 1) / 2):
        if all(problem == MISSING for _, problem in problems):
            raise B2TError(
                f"{len(problems)} of {listed} listed images do not exist: "
                f"{some((path for path, _ in problems), 3)}. "
                "Paths in a table must be absolute or relative to the images folder."
            )
        raise B2TError(
            f"{len(problems)} of {listed} images cannot be used, which is too many to skip: "
            f"{'; '.join(map(' '.join, problems[:3]))}. Replace or remove them."
        )
