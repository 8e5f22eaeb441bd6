"""Content-addressed storage of model outputs, so that each input is paid for once.

No rule declares the store as output, so Snakemake never deletes it. Parts are only ever added,
under unique names, which makes it safe for parallel jobs without locks.
"""

import hashlib
import io
import json
import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from b2t import artifacts
from b2t.artifacts import DAMAGE
from b2t.errors import B2TError

log = logging.getLogger(__name__)

CHECKSUM_MARK = "sha256_"  # A part need not have one in its name.
ATTEMPTS = 6  # Enough to compute, meet damage or a deleted store, and compute again.
# Takes the positions of the missing keys; yields their values in that order, batch by batch.
Compute = Callable[[list[int]], Iterable[pl.Series]]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_state(path: str) -> str:
    """Changes whenever the file is written, even if its modification time is put back."""
    try:
        about = os.stat(path)  # noqa: PTH116 - a Path per image would double the time
    except OSError:
        return "missing"
    # Within the clock's resolution, a second write would leave no trace.
    unsettled = time.time() - about.st_ctime < 2 and time.time_ns()
    facts = (path, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns, unsettled)
    return hashlib.blake2b(repr(facts).encode(), digest_size=16).hexdigest()


class Shelf:
    """The stored values of one recipe: a stage, its version, a model and its settings."""

    def __init__(
        self, store: Path, stage: str, recipe: Mapping[str, Any], flush_seconds: float = 30
    ) -> None:
        self.folder = store / stage / digest(recipe)[:16]
        self.flush_seconds = flush_seconds
        self._readable: set[str] = set()
        # Written into each part, but no part of the key.
        self.notes: dict[str, Any] = {"recipe": dict(recipe)}

    def fetch(self, keys: Sequence[str], compute: Compute) -> pl.Series:
        """The value of each key. `compute` is called only if some are missing."""
        wanted = pl.DataFrame({"key": keys}, schema={"key": pl.String}).with_row_index("position")
        for _ in range(ATTEMPTS):
            try:
                places = self._locate(wanted)
                missing = places.filter(pl.col("part").is_null()).unique(
                    "key", keep="first", maintain_order=True
                )
                if missing.is_empty():
                    return _values(places)
            except DAMAGE:
                self._set_aside_damaged()
                continue
            log.info("%s: %d to compute for %d inputs", self.folder, missing.height, wanted.height)
            # Then read back, so that jobs which raced to the same keys agree on the values.
            self._fill(missing["key"], compute(missing["position"].to_list()))
        raise B2TError(f"{self.folder} keeps losing what is written to it. Check its disk.")

    def _parts(self) -> list[str]:
        return sorted(map(str, self.folder.glob("*.parquet")))

    def _locate(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """Add each key's `part` and its `row` there, reading no values."""
        if not (parts := self._parts()):
            return wanted.with_columns(part=pl.lit(None, pl.String))
        for part in set(parts) - self._readable:
            artifacts.provenance(Path(part))
        self._readable.update(parts)
        stored = (
            pl.scan_parquet(parts, glob=False, hive_partitioning=False, include_file_paths="part")
            .select("key", "part", row=pl.int_range(pl.len()).over("part"))
            .join(wanted.lazy(), on="key", how="semi", maintain_order="left")
            .unique("key", keep="first")
        )
        return wanted.join(stored.collect(), on="key", how="left", maintain_order="left")

    def _set_aside_damaged(self) -> None:
        for part in map(Path, self._parts()):
            try:
                artifacts.provenance(part)
                _read_part(part, ["key", "value"])
            except PermissionError:
                raise
            except DAMAGE:
                set_aside(part)

    def _fill(self, keys: pl.Series, batches: Iterable[pl.Series]) -> None:
        pending: list[pl.DataFrame] = []
        done, flushed_at = 0, time.monotonic()
        try:
            for values in batches:
                pending.append(
                    pl.DataFrame({"key": keys.slice(done, len(values)), "value": values})
                )
                done += len(values)
                if time.monotonic() - flushed_at >= self.flush_seconds:
                    self._add_part(pending)
                    pending, flushed_at = [], time.monotonic()
        finally:
            if pending:
                self._add_part(pending)

    def _add_part(self, frames: list[pl.DataFrame]) -> None:
        buffer = io.BytesIO()
        artifacts.as_parquet(pl.concat(frames), buffer, "part", self.notes)
        content = buffer.getvalue()
        # Names sort by time, so the first value ever stored for a key stays its value.
        name = f"{time.time_ns():020d}-{_checksum(content)}.parquet"
        artifacts.write_bytes(content, self.folder / name)


def set_aside(path: Path) -> None:
    log.warning("%s is damaged; it is set aside and will be recomputed", path)
    with suppress(FileNotFoundError):  # Another job was first.
        path.replace(path.with_suffix(".damaged"))


def _checksum(content: bytes) -> str:
    return CHECKSUM_MARK + hashlib.sha256(content).hexdigest()[:16]


def _read_part(path: Path, columns: list[str]) -> pl.DataFrame:
    """Parquet would hand back a vector with changed bytes as if nothing had happened."""
    content = path.read_bytes()
    if CHECKSUM_MARK in path.stem and not path.stem.endswith(_checksum(content)):
        raise ValueError(f"{path} does not match its checksum")
    return pl.read_parquet(content, columns=columns)


def _values(places: pl.DataFrame) -> pl.Series:
    if places.is_empty():
        return pl.Series("value", [])
    by_part = places.partition_by("part", as_dict=True)

    def read(part: tuple[Any, ...]) -> pl.Series:
        return _read_part(Path(part[0]), ["value"])["value"].gather(by_part[part]["row"])

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        values = pl.concat(pool.map(read, by_part), rechunk=False)
    positions = pl.concat(rows["position"] for rows in by_part.values())
    return values if positions.is_sorted() else values.gather(positions.arg_sort())
