"""Parquet files that hold the image bytes, as Hugging Face data sets do."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from b2t.artifacts import write_bytes
from b2t.config import Source
from b2t.data.columns import SPLIT_BY_SPELLING, SYNONYMS, class_names
from b2t.data.files import walk
from b2t.errors import B2TError, some


def files_with_images(root: Path) -> list[Path]:
    files = [root] if root.is_file() else [Path(path) for path in walk(root, {"parquet"})]
    return [
        file for file in files if file.suffix.lower() == ".parquet" and _image_column(_schema(file))
    ]


def read(source: Source) -> pl.DataFrame:
    """Unpacks each picture once, named by its content, so that later stages see plain files."""
    assert source.unpack_to is not None
    rows = [
        row
        for file in files_with_images(source.root)
        for row in _rows(file, source, source.unpack_to.absolute())
    ]
    columns = ("image", "position", "path", "label", "split", "group")
    table = pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")
    if table["label"].is_null().all() and table.height:
        raise B2TError(f"{source.root} has no labelled images.")
    table = table.with_columns(map(class_names, table["label", "group"]))
    table = table.drop_nulls("label")  # Hidden test sets are published with the label -1.
    own_names = table["image"].null_count() == 0 and table["image"].is_unique().all()
    return table.with_columns(image=pl.col("image" if own_names else "position")).drop("position")


def _rows(file: Path, source: Source, unpack_to: Path) -> Iterator[tuple[str | None, ...]]:
    schema = _schema(file)
    image = _image_column(schema)
    wanted = [source.target] if source.target else [*SYNONYMS["label"], "labels"]
    label = next((name for name in wanted if name in schema.names), None)
    group = source.attribute or ("group" if "group" in schema.names else None)
    if label is None or group not in (None, *schema.names):
        raise B2TError(
            f"{file} has no column {(group if label else wanted[0])!r}; it has "
            f"{some(schema.names)}. Name one with --target or --attribute."
        )
    features = (
        json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        .get("info", {})
        .get("features", {})
    )

    def named(column: str, value: object) -> str | None:
        if (names := features.get(column, {}).get("names")) and isinstance(value, int):
            return names[value] if value >= 0 else None
        return None if value is None else str(value)

    relative = Path(file.name) if source.root.is_file() else file.relative_to(source.root)
    words = re.findall(r"[a-z]+", str(relative).lower())
    split = next(
        (SPLIT_BY_SPELLING[word] for word in reversed(words) if word in SPLIT_BY_SPELLING), None
    )
    records = (
        record for batch in pq.ParquetFile(file).iter_batches(64) for record in batch.to_pylist()
    )
    for number, record in enumerate(records):
        cell = record[image] if isinstance(record[image], dict) else {"bytes": record[image]}
        yield (
            cell.get("path"),
            f"{relative.with_suffix('')}/{number}",
            _unpacked(cell["bytes"], unpack_to)
            if cell["bytes"]
            else f"{file}: row {number}'s bytes",
            named(label, record[label]),
            SPLIT_BY_SPELLING.get(str(record.get("split")).lower(), split),
            named(group, record[group]) if group else None,
        )


def _unpacked(content: bytes, folder: Path) -> str:
    path = folder / hashlib.sha256(content).hexdigest()
    if not path.exists():
        write_bytes(content, path)
    return str(path)


def _schema(file: Path) -> pa.Schema:
    try:
        return pq.read_schema(file)
    except pa.ArrowInvalid:
        raise B2TError(f"{file} is not a Parquet file. Download it again.") from None


def _image_column(schema: pa.Schema) -> str | None:
    for field in schema:
        in_struct = pa.types.is_struct(field.type) and field.type.get_field_index("bytes") >= 0
        if in_struct or pa.types.is_binary(field.type) or pa.types.is_large_binary(field.type):
            return field.name
    return None
