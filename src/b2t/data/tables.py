"""The one reader of users' tables. Every column comes back as text."""

import io
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import duckdb
import fastexcel
import polars as pl

from b2t.data.text import read_text
from b2t.errors import B2TError, first_line, some

DIALECT: dict[str, Any] = {
    # What spreadsheets write. The sniffer might take an apostrophe, a backslash or a # for syntax.
    "quotechar": '"',
    "escapechar": '"',
    "comment": "",
    # Or a single odd row makes it skip the header, or take each line for one cell.
    "null_padding": True,
    "parallel": False,  # Padding needs it where a cell holds a line break.
}
HEADER_WITHIN = 100  # Rows.


def read_table(
    path: Path, required: Collection[str], optional: Collection[str] = ()
) -> pl.DataFrame:
    """Read CSV, TSV, xlsx or Parquet, with lower-case headers, trimmed cells and no empty rows.

    The header is the row that has the most of these names.
    """
    if not path.is_file():
        problem = "is no plain file" if path.exists() else "does not exist"
        raise B2TError(f"{path} {problem}. Check the path.")
    names, kind = {*required, *optional}, path.suffix.lower()
    try:
        if kind == ".parquet":
            table = pl.read_parquet(path, glob=False)
        else:
            cells = _sheet(path) if kind == ".xlsx" else _delimited(path, names)
            table = _below_header(cells, names, path)
    except (duckdb.Error, pl.exceptions.PolarsError, fastexcel.FastExcelError) as error:
        reason = first_line(error).partition(' file "')[0]  # DuckDB's name for the text.
        raise B2TError(
            f"{path} cannot be read as a table ({reason}). Save it again as CSV, TSV, "
            "xlsx or Parquet."
        ) from None
    return require_columns(as_text(table), required, path)


def require_columns(table: pl.DataFrame, names: Iterable[str], path: Path) -> pl.DataFrame:
    if missing := [name for name in names if name not in table.columns]:
        raise B2TError(f"{path} needs a column named {missing[0]!r}; it has {some(table.columns)}.")
    return table


def plain_header(header: str) -> str:
    return "_".join(header.lower().split()).strip("*^")  # polars reads * and ^...$ as patterns.


def as_text(table: pl.DataFrame) -> pl.DataFrame:
    flat = (
        column for column in table if not (column.dtype.is_nested() or column.dtype == pl.Binary)
    )
    cells = _named((column.name, _trimmed(column)) for column in flat)
    return cells.filter(pl.any_horizontal(pl.all().is_not_null())) if cells.width else cells


def _trimmed(column: pl.Series) -> pl.Series:
    return column.cast(pl.String).str.replace_all("\0", "").str.strip_chars().replace("", None)


def _named(columns: Iterable[tuple[str, pl.Series]]) -> pl.DataFrame:
    """Different columns under one header are numbered, so that neither passes for the other."""
    distinct: dict[str, list[pl.Series]] = {}
    for header, column in columns:
        namesakes = distinct.setdefault(plain_header(header), [])
        if not any(column.equals(other) for other in namesakes):
            namesakes.append(column)
    return pl.DataFrame(
        {
            f"{header}_({number})" if namesakes[1:] else header: column
            for header, namesakes in distinct.items()
            for number, column in enumerate(namesakes, start=1)
            if header
        }
    )


def _delimited(path: Path, names: set[str]) -> pl.DataFrame:
    lines = [line for line in io.StringIO(read_text(path), newline=None) if line.strip()]
    if not lines:
        raise B2TError(f"{path} holds no text table. Save it as CSV, TSV, xlsx or Parquet.")
    # In a table of one column, commas and semicolons separate nothing.
    lone = any({plain_header(line.replace('"', ""))} == names for line in lines[:HEADER_WITHIN])
    # The space tells an empty last cell from padding.
    text = re.sub(r"(?m)(?<=[,;\t])$", " ", "".join(lines))
    options: dict[str, Any] = DIALECT | ({"sep": "\x1f"} if lone else {})
    with duckdb.connect() as database:
        cells = database.read_csv(
            io.StringIO(text), header=False, all_varchar=True, sample_size=-1, **options
        ).pl()
    if cells.width == 1 and not lone and cells.to_series().str.contains('"').any():
        raise B2TError(f"{path} cannot be split into columns. Look for a quote that is not closed.")
    return cells


def _sheet(path: Path) -> pl.DataFrame:
    return pl.read_excel(path.read_bytes(), has_header=False, infer_schema_length=0).fill_null("")


def _below_header(cells: pl.DataFrame, names: set[str], path: Path) -> pl.DataFrame:
    rows = [[plain_header(cell or "") for cell in row] for row in cells.head(HEADER_WITHIN).rows()]
    # Where no row has any of the names, at least pass over a title, which fills one cell.
    merits = [(len(names.intersection(row)), sum(map(bool, row)) > 1) for row in rows]
    top = merits.index(max(merits))
    header, body = cells.row(top), cells[top + 1 :]
    width = max((n + 1 for n, cell in enumerate(header) if cell is not None), default=0)
    # Files that were joined end to end repeat their header.
    body = body.filter(
        ~pl.all_horizontal(pl.nth(n).eq_missing(cell) for n, cell in enumerate(header))
    )
    for surplus in body.get_columns()[width:]:
        if (odd := body.filter(surplus.str.strip_chars() != "")).height:
            raise B2TError(
                f"{path} has more cells than headers in the row "
                f"{some(filter(None, odd.row(0)), 4)}. "
                "Put quotes around a cell that holds the delimiter, or add the missing header."
            )
    return _named(zip(rows[top], body, strict=True))
