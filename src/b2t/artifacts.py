"""Every Parquet schema, and reading and writing files so that none is ever half there."""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from b2t.errors import B2TError

FORMAT_VERSION = 1

_SCORED = ("keyword", "clip_score", "ci_low", "ci_high", "q_value", "significant", "support")
_ACCURACY = ("method", "worst_group", "average")

# The columns that each kind of file promises. They come first; a file may hold more.
COLUMNS: dict[str, tuple[str, ...]] = {
    "images": ("image", "label", "split", "group", "path", "sha256"),
    "embeddings": ("image", "embedding"),
    "predictions": ("image", "label", "prediction", "path", "sha256"),
    "captions": ("image", "captioner", "caption", "weight"),
    "candidates": ("label", "keyword"),
    "keywords": ("label", *_SCORED, "subgroup_accuracy", "sources"),
    "pooled_keywords": (*_SCORED, "subgroup_accuracy", "sources"),
    "classes": ("label", "images", "errors", "status"),
    "findings": ("finding", "label", "keyword", "kind", "keywords", "excess_errors"),
    "evidence": ("finding", "image", "strength"),
    "prompts": ("method", "label", "prompt"),
    "contexts": ("words", "against"),
    "groups": ("image", "label", "context", "weight"),
    "table": _ACCURACY,
    "table6": ("method", "precision", "recall", "f1"),
    "curves": ("label", "method", "auroc"),
    "run": ("image", "label", "prediction", "method", "seed", "epoch", "validation"),
    "part": ("key", "value"),
}


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write(frame: pl.DataFrame, path: Path, kind: str, provenance: Mapping[str, Any]) -> None:
    """Write a table with its format version, models and settings in the metadata."""
    promised = COLUMNS[kind]
    ordered = frame.select(*promised, pl.exclude(promised))
    about = {"format_version": FORMAT_VERSION, "kind": kind, **provenance}
    with atomic(path) as temporary:
        ordered.write_parquet(temporary, metadata={"b2t": json.dumps(about)})


def provenance(path: Path) -> dict[str, Any]:
    """The metadata of a file that b2t wrote. Files from a newer format are refused."""
    with path.open("rb") as file:
        about: dict[str, Any] = json.loads(pl.read_parquet_metadata(file).get("b2t", "{}"))
    check_version(about, path)
    return about


def check_version(about: Mapping[str, Any], path: Path) -> None:
    if about.get("format_version", 0) > FORMAT_VERSION:
        raise B2TError(
            f"{path} has format version {about['format_version']}, but this b2t reads up to "
            f"{FORMAT_VERSION}. Upgrade b2t."
        )


def scan(path: Path) -> pl.LazyFrame:
    provenance(path)
    return pl.scan_parquet(path, glob=False)


def read(path: Path) -> pl.DataFrame:
    return scan(path).collect()


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write a table for people. A spreadsheet would run text that starts like a formula."""
    flat = frame.select(name for name, dtype in frame.schema.items() if not dtype.is_nested())
    inert = flat.with_columns(
        pl.col(pl.String).str.replace(r"^([=+\-@\t\r])", "'$1"),
        pl.col(pl.Float32, pl.Float64).round_sig_figs(4),
    )
    with atomic(path) as temporary:
        inert.write_csv(temporary)
