"""b2t's own columns in a user's table, under their usual names and spellings."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from b2t.config import Columns
from b2t.data.tables import as_text, plain_header, read_table
from b2t.errors import B2TError, some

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
DECIMAL = r"^-?\d+([.,]\d+|([.,]\d+)?[eE][+-]\d\d)$"
SPLITS = {
    "train": ("train", "training", "0"),
    "validation": ("validation", "val", "valid", "dev", "1"),
    "test": ("test", "testing", "2"),
}
SPLIT_BY_SPELLING = {spelling: name for name, spellings in SPLITS.items() for spelling in spellings}


def origin(source: Path | pl.DataFrame) -> str:
    """How a message refers to a table."""
    return str(source) if isinstance(source, Path) else "The table"


def read_columns(
    source: Path | pl.DataFrame, required: tuple[str, ...], named: Columns | None = None
) -> pl.DataFrame:
    """All of b2t's columns from a table; optional ones that it lacks are null."""
    chosen: dict[str, str] = {name: plain_header(header) for name, header in (named or {}).items()}
    known, path = {*chosen.values()}.union(*SYNONYMS.values()), origin(source)
    table = read_table(source, (), known) if isinstance(source, Path) else as_text(source)
    columns = {}
    for name, spellings in SYNONYMS.items():
        header = chosen.get(name)
        candidates = (
            [header] if header else [word for word in spellings if word not in chosen.values()]
        )
        numbered = (word + number for word in candidates for number in ("", "_(1)"))
        found = next((spelling for spelling in numbered if spelling in table.columns), None)
        if found and found not in candidates:
            raise B2TError(
                f"{path} has several columns named {found.removesuffix('_(1)')!r}. Remove one, or "
                f"choose with --column '{name}={found}'."
            )
        if found is None and (header or name in required):
            raise B2TError(
                f"{path} needs a column named {header or name!r}; it has {some(table.columns)}. "
                f"Rename one, or name it with --column {name}=HEADER."
            )
        columns[name] = pl.col(found) if found else pl.lit(None, pl.String)
    rows = table.select(**columns)
    if rows.is_empty():
        raise B2TError(f"{path} has no rows.")
    require_filled(rows, required, path)
    classes = map(class_names, rows["label", "prediction", "group"])
    return rows.with_columns(*classes, split=split_names(rows["split"], path))


def require_filled(rows: pl.DataFrame, names: Iterable[str], path: str | Path) -> None:
    for name in names:
        if (empty := rows[name].is_null().arg_true()).len():
            raise B2TError(
                f"{path}: {name!r} is empty in data row {empty[0] + 1}. Fill it in or remove the "
                "row."
            )


def class_names(text: pl.Series) -> pl.Series:
    """Names that look the same are the same."""
    return whole_numbers(text.str.normalize("NFC").str.replace_all("\N{NO-BREAK SPACE}", " "))


def whole_numbers(text: pl.Series) -> pl.Series:
    """pandas writes 1 as 1.0 once its column has held a gap, and NumPy as 1.0e+00. 007 stays."""
    number = text.str.replace(",", ".").cast(pl.Float64, strict=False)
    whole = (text.str.contains(DECIMAL) & (number == number.round())).fill_null(False)
    return number.cast(pl.Int64, strict=False).cast(pl.String).zip_with(whole, text).fill_null(text)


def split_names(splits: pl.Series, path: str | Path) -> pl.Series:
    """Map the usual spellings to train, validation and test."""
    lower = whole_numbers(splits).str.to_lowercase()
    if unknown := set(lower.drop_nulls()) - set(SPLIT_BY_SPELLING):
        raise B2TError(
            f"{path} has unknown splits {some(sorted(unknown))}. Use train, validation or test."
        )
    return lower.replace_strict(SPLIT_BY_SPELLING, default=None, return_dtype=pl.String)


def flags(column: pl.Series, no: str, path: Path) -> pl.Series:
    """A column of 1 and `no` as booleans. Anything else would pass for one of them unnoticed."""
    numbers = whole_numbers(column)
    if (odd := numbers.filter(~numbers.is_in(["1", no, "0"]).fill_null(False))).len():
        raise B2TError(
            f"{path}: {column.name} must be 1 or {no} in every row, not {odd[0] or ''!r}."
        )
    return numbers == "1"
