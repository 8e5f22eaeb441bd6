"""Content-addressed storage of model outputs, so that each input is paid for once.

No rule declares the store as output, so Snakemake never deletes it. Parts are only ever added,
under unique names, which makes it safe for parallel jobs without locks.
"""

import hashlib
import json
import logging
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from b2t import artifacts

log = logging.getLogger(__name__)

# Takes the positions of the missing keys; yields their values in that order, batch by batch.
Compute = Callable[[list[int]], Iterable[pl.Series]]


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Shelf:
    """The stored values of one recipe: a stage, its version, a model and its settings."""

    def __init__(
        self, store: Path, stage: str, recipe: Mapping[str, Any], flush_seconds: float = 30
    ) -> None:
        self.folder = store / stage / digest(recipe)[:16]
        self.flush_seconds = flush_seconds
        # Written into each part, but no part of the key.
        self.notes: dict[str, Any] = {"recipe": dict(recipe)}

    def fetch(self, keys: Sequence[str], compute: Compute) -> pl.Series:
        """The value of each key. `compute` is called only if some are missing."""
        wanted = pl.DataFrame({"key": keys}, schema={"key": pl.String})
        stored = self._stored(wanted)
        missing = wanted.with_row_index().unique("key", keep="first", maintain_order=True)
        if stored is not None:
            missing = missing.join(stored, on="key", how="anti", maintain_order="left")
        log.info("%s: %d to compute for %d inputs", self.folder, missing.height, wanted.height)
        if missing.height:
            self._fill(missing["key"], compute(missing["index"].to_list()))
            # Read back, so that jobs which raced to the same keys agree on the values.
            stored = self._stored(wanted)
        if stored is None:
            return pl.Series("value", [])
        return wanted.join(stored, on="key", how="left", maintain_order="left")["value"]

    def _stored(self, wanted: pl.DataFrame) -> pl.DataFrame | None:
        found = []
        for part in sorted(self.folder.glob("*.parquet")):
            try:
                found.append(artifacts.read(part).join(wanted, on="key", how="semi"))
            except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
                log.warning("%s is damaged; it is set aside and will be recomputed", part)
                part.replace(part.with_suffix(".damaged"))
        return pl.concat(found).unique("key", keep="first") if found else None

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
        # Names sort by time, so the first value ever stored for a key stays its value.
        name = f"{time.time_ns():020d}-{uuid.uuid4().hex[:8]}.parquet"
        artifacts.write(pl.concat(frames), self.folder / name, "part", self.notes)
