"""The one reader of users' tables. Every column comes back as text."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb
import fastexcel
import polars as pl

from b2t.config import Columns
from b2t.data.text import read_text
from b2t.errors import B2TError, first_line, some

# Header names in common use, by the name that b2t uses, most specific first.
SYNONYMS = {
    "image": (
        "image",
        "path",
        "filepath",
        "file_path",
        "image_path",
        "img_filename",
        "filename",
        "file_name",
        "file",
        "image_id",
    ),
    "label": ("label", "true_label", "y_true", "y", "target", "class"),
    "prediction": ("prediction", "predicted_label", "predicted", "y_pred", "pred"),
    "split": ("split",),
    "group": ("group",),
    "caption": ("caption",),
}
# What spreadsheets write. The sniffer might take an apostrophe, a backslash or a # for syntax.
DIALECT: dict[str, Any] = {"quotechar": '"', "escapechar": '"', "comment": ""}
SPLITS = {
    "train": ("train", "training", "0"),
    "validation": ("validation", "val", "valid", "dev", "1"),
    "test": ("test", "testing", "2"),
}
SPLIT_BY_SPELLING = {spelling: name for name, spellings in SPLITS.items() for spelling in spellings}


def read_table(path: Path) -> pl.DataFrame:
    """Read CSV, TSV, xlsx or Parquet, with lower-case headers, trimmed cells and no empty rows."""
    if not path.is_file():
        raise B2TError(f"{path} does not exist. Check the path.")
    try:
        if path.suffix.lower() == ".parquet":
            table = pl.read_parquet(path, glob=False)
        else:
            table = _below_header(
                _sheet(path) if path.suffix.lower() == ".xlsx" else _delimited(path)
            )
    except (duckdb.Error, pl.exceptions.PolarsError, fastexcel.FastExcelError) as error:
        raise B2TError(f"{path} cannot be read as a table: {first_line(error)}") from None
    return _as_text(table)


def _plain(header: str) -> str:
    return "_".join(header.lower().split())


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    flat = [
        name for name, dtype in table.schema.items() if not dtype.is_nested() and dtype != pl.Binary
    ]
    headers = {_plain(name): name for name in reversed(flat)}
    cells = table.select(
        pl.col(name).cast(pl.String).str.strip_chars().replace("", None).alias(header)
        for header, name in reversed(headers.items())
    )
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))


def _delimited(path: Path) -> pl.DataFrame:
    if not (text := read_text(path)).strip():
        raise B2TError(f"{path} holds no text table. Save it as CSV, TSV, xlsx or Parquet.")
    lines = "".join(line for line in io.StringIO(text, newline=None) if line.strip())
    # Prompts are full of commas and semicolons, which in a lone column separate nothing.
    lone: dict[str, Any] = (
        {"sep": "\x1f"} if lines.partition("\n")[0].strip('" ').lower() == "prompt" else {}
    )
    with duckdb.connect() as database:
        return database.read_csv(
            io.StringIO(lines), header=False, all_varchar=True, sample_size=-1, **DIALECT | lone
        ).pl()


def _sheet(path: Path) -> pl.DataFrame:
    return pl.read_excel(path.read_bytes(), has_header=False, infer_schema_length=0)


def _below_header(cells: pl.DataFrame) -> pl.DataFrame:
    # A title above the header fills one cell.
    filled = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    top = (filled > 1).arg_max() or 0
    columns = {
        name: cells[top + 1 :, number]
        for number, name in reversed(list(enumerate(cells.row(top))))
        if name
    }
    return pl.DataFrame(dict(reversed(columns.items())))


def require_columns(table: pl.DataFrame, names: Iterable[str], path: Path) -> pl.DataFrame:
    if missing := [name for name in names if name not in table.columns]:
        raise B2TError(f"{path} needs a column named {missing[0]!r}; it has {some(table.columns)}.")
    return table


def origin(source: Path | pl.DataFrame) -> str:
    """How a message refers to a table."""
    return str(source) if isinstance(source, Path) else "The table"


def read_columns(
    source: Path | pl.DataFrame, required: tuple[str, ...], named: Columns | None = None
) -> pl.DataFrame:
    """All of b2t's columns from a table; optional ones that it lacks are null."""
    table, path = (
        read_table(source) if isinstance(source, Path) else _as_text(source),
        origin(source),
    )
    chosen: dict[str, str] = {name: _plain(header) for name, header in (named or {}).items()}
    columns = {}
    for name, spellings in SYNONYMS.items():
        header = chosen.get(name)
        candidates = (
            [header] if header else [word for word in spellings if word not in chosen.values()]
        )
        found = next((spelling for spelling in candidates if spelling in table.columns), None)
        if found is None and (header or name in required):
            raise B2TError(
                f"{path} needs a column named {header or name!r}; it has {some(table.columns)}. "
                f"Rename one, or name it with --column {name}=HEADER."
            )
        columns[name] = pl.col(found) if found else pl.lit(None, pl.String)
    rows = table.select(**columns)
    if rows.is_empty():
        raise B2TError(f"{path} has no rows.")
    for name in required:
        if (empty := rows[name].is_null().arg_true()).len():
            raise B2TError(
                f"{path}: {name!r} is empty in data row {empty[0] + 1}. Fill it in or remove the "
                "row."
            )
    rows = rows.with_columns(map(_whole_number, ("label", "prediction", "split", "group")))
    return rows.with_columns(split=split_names(rows["split"], path))


def _whole_number(name: str) -> pl.Expr:
    """pandas writes 1 as 1.0 once its column has held a gap, and NumPy as 1.0e+00. 007 stays."""
    text = pl.col(name)
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    spelt = text.str.contains(r"^-?\d+([.,]\d+|([.,]\d+)?[eE][+-]\d\d)$") & (
        number == number.round()
    )
    return pl.coalesce(
        pl.when(spelt).then(number.cast(pl.Int64, strict=False).cast(pl.String)), text
    ).alias(name)


def split_names(splits: pl.Series, path: str | Path) -> pl.Series:
    """Map the usual spellings to train, validation and test."""
    lower = splits.str.to_lowercase()
    if unknown := set(lower.drop_nulls()) - set(SPLIT_BY_SPELLING):
        raise B2TError(
            f"{path} has unknown splits {some(sorted(unknown))}. Use train, validation or test."
        )
    return lower.replace_strict(SPLIT_BY_SPELLING, default=None, return_dtype=pl.String)
