"""What every rule's script shares: its log, its one-line errors, and provenance."""

import logging
import os
import sys
import traceback
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import polars as pl

from b2t import artifacts, startup  # noqa: F401
from b2t.config import Generation, Runtime
from b2t.errors import B2TError, one_line
from b2t.locations import JOB_VARIABLE
from b2t.models.cached import Models
from b2t.models.diffusion.stored import StoredGenerator


class Job:
    """Wraps the object that Snakemake hands to a script. Use it as a context manager."""

    def __init__(self, rule: Any) -> None:
        self._rule = rule
        self.input, self.output, self.params = rule.input, rule.output, rule.params
        self.wildcards = rule.wildcards
        self._inherited: dict[str, dict[str, Any]] = {"models": {}, "settings": {}}

    def __enter__(self) -> Self:
        os.environ[JOB_VARIABLE] = "1"
        logging.basicConfig(filename=self._rule.log[0], filemode="w", format="%(message)s")
        logging.getLogger("b2t").setLevel(logging.INFO)
        logging.captureWarnings(True)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            return
        logging.getLogger("b2t").error("".join(traceback.format_exception(error)))
        if isinstance(error, B2TError | OSError):
            sys.exit(f"\n{one_line(error)}")  # A progress bar may hold the line.

    @cached_property
    def models(self) -> Models:
        return Models(Runtime(**self.params.runtime), self._rule.threads)

    @cached_property
    def generator(self) -> StoredGenerator:
        return StoredGenerator(Generation(**self.params.generation), self.models)

    def share(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A shard's part of the work. Any other job has all of it."""
        number, shards = map(int, self.wildcards.get("shard", "1-of-1").split("-of-"))
        return rows.gather_every(shards, number - 1)

    def read(self, name: str) -> pl.DataFrame:
        """Read a named input, and carry its models and settings on to the outputs."""
        return self._read(Path(self.input[name]))

    def read_each(self, name: str) -> list[pl.DataFrame]:
        return [self._read(Path(path)) for path in self.input[name]]

    def _read(self, path: Path) -> pl.DataFrame:
        try:
            about, table = artifacts.provenance(path), artifacts.read(path)
        except PermissionError:
            raise
        except artifacts.DAMAGE:
            raise B2TError(
                f"{path.absolute()} is damaged. Delete it, and the same command builds it again."
            ) from None
        for key, known in self._inherited.items():
            known.update(about.get(key, {}))
        return table

    def provenance(self) -> dict[str, dict[str, Any]]:
        used = self.models.used if "models" in vars(self) else {}
        own = {key: value for key, value in self.params.items() if key not in ("runtime", "stamp")}
        return {
            "models": self._inherited["models"] | used,
            "settings": self._inherited["settings"] | own,
        }

    def write(self, name: str, frame: pl.DataFrame) -> None:
        """Write a named output, with its CSV twin if the rule declares `<name>_csv`."""
        artifacts.write(frame, Path(self.output[name]), name, self.provenance())
        if twin := self.output.get(f"{name}_csv"):
            artifacts.write_csv(frame, Path(twin))
