"""Dollar Street, labelled with ImageNet's wnids and grouped by quartile of income."""

import json
from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.columns import require_filled
from b2t.data.files import IMAGE_SUFFIXES, walk
from b2t.data.imagenet import imagenet_names
from b2t.data.layouts.table import locate
from b2t.data.tables import read_table
from b2t.errors import B2TError, some

MLCOMMONS_TABLES = "images_v2_imagenet_*.csv"
# Table 11: the 2019 snapshot's categories, and the first WordNet name of their ImageNet class.
CATEGORIES = {
    "books": "book jacket",
    "computers": "desktop computer",
    "cups": "cup",
    "diapers": "diaper",
    "dish_racks": "plate rack",
    "dishwashers": "dishwasher",
    "necklaces": "necklace",
    "stoves": "stove",
    "tables_with_food": "dining table",
    "toilet_paper": "toilet tissue",
    "toilets": "toilet seat",
    "wall_clocks": "wall clock",
    "wardrobes": "wardrobe",
    "wheel_barrows": "barrow",
    "wrist_watches": "digital watch",
}


def is_dollar_street(root: Path) -> bool:
    snapshot = (root / "info.json").is_file() and any(
        (root / "images" / name).is_dir() for name in CATEGORIES
    )
    return snapshot or any(root.glob(MLCOMMONS_TABLES))


def read(source: Source) -> pl.DataFrame:
    root = source.root.absolute()
    if not is_dollar_street(root):
        raise B2TError(f"{root} needs info.json and images/<category>/, or {MLCOMMONS_TABLES}.")
    tables = sorted(root.glob(MLCOMMONS_TABLES))
    rows = pl.concat(map(_mlcommons, tables)) if tables else _snapshot(root)
    income = pl.col("income")
    quartile = ((income.rank("min") - 1) * 4 // income.count() + 1).alias("quartile")
    low, high = (
        bound.over("quartile").round().cast(pl.Int64) for bound in (income.min(), income.max())
    )
    rows = rows.with_columns(quartile).with_columns(
        group=pl.format("income quartile {}: ${} to ${}", "quartile", low, high)
    )
    return locate(rows.drop("quartile"), root, root)


def _snapshot(root: Path) -> pl.DataFrame:
    try:
        info = json.loads((root / "info.json").read_bytes())
        records = info.items() if isinstance(info, dict) else ((row["id"], row) for row in info)
        incomes = {str(name): float(record["income"]) for name, record in records}
    except (ValueError, KeyError, TypeError):
        raise B2TError(f"{root / 'info.json'} must give each image's id and income.") from None
    wnids = {names[1]: wnid for wnid, names in imagenet_names().items()}
    rows = [
        (path, wnids[name], "validation", incomes.get(Path(path).stem))
        for category, name in CATEGORIES.items()
        for path in walk(root / "images" / category, IMAGE_SUFFIXES)
    ]
    schema = dict.fromkeys(("image", "label", "split"), pl.String) | {"income": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")


def _mlcommons(path: Path) -> pl.DataFrame:
    """An image may list several classes. Any of them counts as right."""
    table = read_table(path, ("imagerelpath", "income", "imagenet_sysnet_id"))
    require_filled(table, ["imagerelpath"], path)
    by_index = {str(index): wnid for index, wnid in enumerate(imagenet_names())}
    accepted = (
        pl.col("imagenet_sysnet_id")
        .str.extract_all(r"\d+")
        .list.eval(pl.element().replace(by_index))
    )
    return table.select(
        image="imagerelpath",
        label=accepted.list.first(),
        accepted=accepted,
        split=pl.lit("train" if path.stem.endswith("train") else "validation"),
        income=_incomes(table["income"], path),
    ).drop_nulls("label")


def _incomes(written: pl.Series, path: Path) -> pl.Series:
    incomes = written.str.replace(",", ".").cast(pl.Float64, strict=False)
    unclear = written.filter(~incomes.is_finite().fill_null(False)).drop_nulls()
    with_comma = written.filter(written.str.contains(",") & incomes.is_not_null())
    if with_comma.str.contains(r"^\d{1,3},\d{3}$").all():  # It may mark the thousands.
        unclear = pl.concat([unclear, with_comma])
    if unclear.len():
        raise B2TError(
            f"{path}: write incomes such as {some(unclear, 3)} as plain numbers, like 1234.5."
        )
    return incomes
