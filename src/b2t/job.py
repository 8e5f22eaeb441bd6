"""What every rule's script shares: its log, its one-line errors, and provenance."""

import logging
import sys
import traceback
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import polars as pl

from b2t import artifacts
from b2t.config import Runtime
from b2t.errors import ERROR_PREFIX, B2TError
from b2t.models.cached import Models


class Job:
    """Wraps the object that Snakemake hands to a script. Use it as a context manager."""

    def __init__(self, rule: Any) -> None:
        self._rule = rule
        self.input, self.output, self.params = rule.input, rule.output, rule.params
        self._inherited: dict[str, dict[str, Any]] = {"models": {}, "settings": {}}

    def __enter__(self) -> Self:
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
            sys.exit(f"{ERROR_PREFIX}{error}")

    @cached_property
    def models(self) -> Models:
        return Models(Runtime(**self.params.runtime), self._rule.threads)

    def read(self, name: str) -> pl.DataFrame:
        """Read a named input, and carry its models and settings on to the outputs."""
        path = Path(self.input[name])
        about = artifacts.provenance(path)
        for key, known in self._inherited.items():
            known.update(about.get(key, {}))
        return artifacts.read(path)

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
