"""CelebA, in its official layout (space-separated text) or Kaggle's (CSV)."""

from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.columns import flags, require_filled, split_names
from b2t.data.layouts.table import locate
from b2t.data.tables import plain_header, read_table, require_columns
from b2t.data.text import read_text
from b2t.errors import B2TError, some

ATTRIBUTES = "list_attr_celeba"
IMAGE_FOLDERS = ("img_align_celeba/img_align_celeba", "img_align_celeba", "Img/img_align_celeba")


def attribute_file(root: Path) -> Path | None:
    return _find(root, ATTRIBUTES)


def read(source: Source) -> pl.DataFrame:
    """`target` is the attribute to classify and `attribute` the one to evaluate groups by."""
    root = source.root
    attributes, partition = attribute_file(root), _find(root, "list_eval_partition")
    folder = next((name for name in IMAGE_FOLDERS if (root / name).is_dir()), None)
    if not (attributes and partition and folder):
        raise B2TError(
            f"{root} needs list_attr_celeba, list_eval_partition (.txt or .csv) and "
            "img_align_celeba/. CelebA's licence lets only you download it: "
            "https://mmlab.ie.cuhk.edu.hk/projects/CelebA.html"
        )
    splits = require_columns(_read(partition), ["partition"], partition)
    table = (
        _read(attributes)
        .drop("partition", strict=False)
        .join(
            splits.select("image_id", "partition"), on="image_id", how="left", maintain_order="left"
        )
    )
    if (unlisted := table.filter(pl.col("partition").is_null())["image_id"]).len():
        raise B2TError(f"{partition} gives no split for {some(unlisted, 3)}. Download it again.")

    def named(attribute: str | None) -> pl.Expr:
        if attribute is None:
            return pl.lit(None, pl.String)
        if (column := plain_header(attribute)) not in table.columns:
            raise B2TError(
                f"CelebA has no attribute {attribute!r}. It has {some(table.columns[1:-1], 40)}."
            )
        name, present = column.replace("_", " "), flags(table[column], "-1", attributes)
        return pl.when(present).then(pl.lit(name)).otherwise(pl.lit(f"not {name}"))

    rows = table.select(
        image=f"{folder}/" + pl.col("image_id"),
        label=named(source.target),
        split=split_names(table["partition"], partition),
        group=named(source.attribute),
    )
    return locate(rows, root, attributes)


def _find(root: Path, stem: str) -> Path | None:
    places = (
        root / folder / f"{stem}.{kind}"
        for folder in ("", "Anno", "Eval")
        for kind in ("txt", "csv")
    )
    return next(filter(Path.is_file, places), None)


def _read(path: Path) -> pl.DataFrame:
    if path.suffix == ".csv":
        table = read_table(path, ["image_id"], ["partition", "male"])
        require_filled(table, ["image_id"], path)
        return table
    rows = [line.split() for line in read_text(path).splitlines() if line.strip()]
    names = ["partition"]
    if path.stem == ATTRIBUTES:  # A count line, then a header that leaves out the file column.
        names, *rows = [row for row in rows if len(row) > 1 or not row[0].isdigit()] or [[]]
    if odd := [row[0] for row in rows if len(row) != len(names) + 1]:
        raise B2TError(
            f"{path} has too few or too many values for {some(odd, 3)}. Download it again."
        )
    schema = dict.fromkeys(["image_id", *map(plain_header, names)], pl.String)
    return pl.DataFrame(rows, schema=schema, orient="row")
