"""The one reader of users' tables. Every column comes back as text."""

import io
from pathlib import Path

import charset_normalizer
import duckdb
import polars as pl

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
SPLITS = {
    "train": ("train", "training", "0"),
    "validation": ("validation", "val", "valid", "dev", "1"),
    "test": ("test", "testing", "2"),
}
SPLIT_BY_SPELLING = {spelling: name for name, spellings in SPLITS.items() for spelling in spellings}


def read_table(path: Path) -> pl.DataFrame:
    """Read CSV, TSV or Parquet, with lower-case headers, trimmed cells and no empty rows."""
    if not path.is_file():
        raise B2TError(f"{path} does not exist. Check the path.")
    try:
        table = (
            pl.read_parquet(path, glob=False)
            if path.suffix.lower() == ".parquet"
            else _delimited(path)
        )
    except (duckdb.Error, pl.exceptions.PolarsError) as error:
        raise B2TError(f"{path} cannot be read as a table: {first_line(error)}") from None
    return _as_text(table)


def _as_text(table: pl.DataFrame) -> pl.DataFrame:
    flat = [
        name for name, dtype in table.schema.items() if not dtype.is_nested() and dtype != pl.Binary
    ]
    headers = {name.strip().lower().replace(" ", "_"): name for name in reversed(flat)}
    cells = table.select(
        pl.col(name).cast(pl.String).str.strip_chars().replace("", None).alias(header)
        for header, name in reversed(headers.items())
    )
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))


def _delimited(path: Path) -> pl.DataFrame:
    text = charset_normalizer.from_path(path).best()
    if text is None or not str(text).strip():
        raise B2TError(f"{path} holds no text table. Save it as CSV, TSV or Parquet.")
    lines = "".join(line for line in io.StringIO(str(text), newline=None) if line.strip())
    with duckdb.connect() as database:
        cells = database.read_csv(
            io.StringIO(lines), header=False, all_varchar=True, sample_size=-1
        ).pl()
    # A title above the header fills one cell.
    filled = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
    top = (filled > 1).arg_max() or 0
    columns = {
        name: cells[top + 1 :, number]
        for number, name in reversed(list(enumerate(cells.row(top))))
        if name
    }
    return pl.DataFrame(dict(reversed(columns.items())))


def origin(source: Path | pl.DataFrame) -> str:
    """How a message refers to a table."""
    return str(source) if isinstance(source, Path) else "The table"


def read_columns(source: Path | pl.DataFrame, required: tuple[str, ...]) -> pl.DataFrame:
    """All of b2t's columns from a table; optional ones that it lacks are null."""
    table, path = (
        read_table(source) if isinstance(source, Path) else _as_text(source),
        origin(source),
    )
    columns = {}
    for name, spellings in SYNONYMS.items():
        found = next((spelling for spelling in spellings if spelling in table.columns), None)
        if found is None and name in required:
            raise B2TError(f"{path} needs a column named {name!r}; it has {some(table.columns)}.")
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
    # pandas writes an integer column as 1.0 once it has held a gap.
    rows = rows.with_columns(
        pl.col("label", "prediction", "split", "group").str.replace(r"^(-?\d+)[.,]0+$", "$1")
    )
    return rows.with_columns(split=split_names(rows["split"], path))


def split_names(splits: pl.Series, path: str | Path) -> pl.Series:
    """Map the usual spellings to train, validation and test."""
    lower = splits.str.to_lowercase()
    if unknown := set(lower.drop_nulls()) - set(SPLIT_BY_SPELLING):
        raise B2TError(
            f"{path} has unknown splits {some(sorted(unknown))}. Use train, validation or test."
        )
    return lower.replace_strict(SPLIT_BY_SPELLING, default=None, return_dtype=pl.String)
