"""CelebA, in its official layout (space-separated text) or Kaggle's (CSV)."""

from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.layouts.table import locate
from b2t.data.tables import read_table, split_names
from b2t.data.text import read_text
from b2t.errors import B2TError, some

IMAGE_FOLDERS = ("img_align_celeba/img_align_celeba", "img_align_celeba", "Img/img_align_celeba")


def attribute_file(root: Path) -> Path | None:
    return _find(root, "list_attr_celeba")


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
    table = _read(attributes).join(_read(partition), on="image_id")

    def named(attribute: str | None) -> pl.Expr:
        if attribute is None:
            return pl.lit(None, pl.String)
        if attribute.lower() not in table.columns:
            raise B2TError(
                f"CelebA has no attribute {attribute!r}. It has {some(table.columns[1:-1], 40)}."
            )
        name = attribute.lower().replace("_", " ")
        return (
            pl.when(pl.col(attribute.lower()) == "1")
            .then(pl.lit(name))
            .otherwise(pl.lit(f"not {name}"))
        )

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
        return read_table(path)
    lines = [line.split() for line in read_text(path).splitlines() if line.strip()]
    # The attributes come with a count line and a header that leaves out the file column.
    names, rows = (lines[1], lines[2:]) if len(lines[0]) == 1 else (["partition"], lines)
    return pl.DataFrame(rows, schema=["image_id", *map(str.lower, names)], orient="row")
