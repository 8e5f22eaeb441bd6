"""Every Parquet schema, and reading and writing files so that none is ever half there."""

import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from b2t.errors import REMEDIES, B2TError

FORMAT_VERSION = 1
# What reading a damaged Parquet file raises.
DAMAGE = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError)
FORMULA = r"^([=+\-@\t\r])"

_SCORED = ("keyword", "clip_score", "ci_low", "ci_high", "q_value", "significant", "support")
_ACCURACY = ("method", "worst_group", "average")

# The columns that each kind of file promises. They come first; a file may hold more.
COLUMNS: dict[str, tuple[str, ...]] = {
    "images": ("image", "label", "split", "group", "path", "sha256"),
    "skipped": ("image", "problem"),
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
    "table2": ("clip", "method", "average"),
    "table3": ("label", "keyword", "classifier", "status", "clip_score", "gap"),
    "changes": ("baseline", "classifier", "label", "keyword", "fate"),
    "lists": ("label", "class_name", "class_accuracy", "keyword", "clip_score"),
    "table8": ("label", "keyword"),
    "table9": ("label", "keyword", "template", "clip_score"),
    "by_group": ("group", "images", "accuracy"),
    "table6": ("method", "precision", "recall", "f1"),
    "curves": ("label", "method", "auroc"),
    "run": ("image", "label", "prediction", "method", "seed", "epoch", "validation"),
    "generated": ("prompt", "seed", "image", "flagged"),
    "prompt_keywords": ("prompt", "keyword", "share"),
    "sd_scores": ("prompt", "keyword", "sd_score", "ci_low", "ci_high"),
    "table10": ("prompt", "keyword", "clean", "low", "mid", "high"),
    "steered": ("prompt", "keyword", "mode", "seed", "image", "flagged"),
    "figure7": ("prompt", "keyword", "mode", "before", "after"),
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
    except Exception as error:
        # Each writer reports a full disk as an exception of its own, and none names the file.
        for number in REMEDIES:
            if os.strerror(number) in f"{error} {error.__context__}":
                raise OSError(number, os.strerror(number), str(path.absolute())) from error
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(content: bytes, path: Path) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_text(text: str, path: Path) -> None:
    write_bytes(text.encode(), path)


def as_parquet(
    frame: pl.DataFrame, target: Path | BinaryIO, kind: str, provenance: Mapping[str, Any]
) -> None:
    """A table with its format version, models and settings in the metadata."""
    promised = COLUMNS[kind]
    about = {"format_version": FORMAT_VERSION, "kind": kind, **provenance}
    ordered = frame.select(*promised, pl.exclude(promised))
    ordered.write_parquet(target, metadata={"b2t": json.dumps(about)})


def write(frame: pl.DataFrame, path: Path, kind: str, provenance: Mapping[str, Any]) -> None:
    with atomic(path) as temporary:
        as_parquet(frame, temporary, kind, provenance)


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


def read(path: Path) -> pl.DataFrame:
    provenance(path)
    return pl.read_parquet(path, glob=False, hive_partitioning=False)


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write a table for people. A spreadsheet would run text that starts like a formula."""
    flat = frame.select(name for name, dtype in frame.schema.items() if not dtype.is_nested())
    inert = flat.with_columns(
        pl.col(pl.String).str.replace(FORMULA, "'$1"),
        pl.col(pl.Float32, pl.Float64).round_sig_figs(4),
    ).rename(lambda header: re.sub(FORMULA, r"'\1", header))
    with atomic(path) as temporary:
        inert.write_csv(temporary)
