"""ImageNet's validation set: one folder per wnid, or flat with Kaggle's LOC_val_solution.csv."""

import os
from pathlib import Path

import polars as pl

from b2t.config import Source
from b2t.data.columns import require_filled
from b2t.data.files import IMAGE_SUFFIXES, walk
from b2t.data.layouts import folders
from b2t.data.layouts.table import locate
from b2t.data.tables import read_table
from b2t.errors import B2TError

SOLUTION = "LOC_val_solution.csv"
COLUMNS = ("imageid", "predictionstring")
IMAGE_FOLDERS = ("ILSVRC/Data/CLS-LOC/val", "val", "")


def read(source: Source) -> pl.DataFrame:
    """The training split is never listed: the models that are audited have seen it."""
    root = source.root.absolute()
    folder = next(root / name for name in IMAGE_FOLDERS if (root / name).is_dir())
    if any(path.is_dir() for path in folder.glob("n[0-9]*")):
        rows = folders.read(source.model_copy(update={"root": folder})).select(
            "label", image="path"
        )
    elif (solution := root / SOLUTION).is_file():
        table = read_table(solution, COLUMNS)
        require_filled(table, COLUMNS, solution)
        files = {Path(path).stem: path for path in walk(folder, IMAGE_SUFFIXES)}
        rows = table.select(
            # A wnid and a box, once for each object; all are of one class.
            label=pl.col("predictionstring").str.extract(r"(\S+)"),
            image=pl.Series(
                files.get(name, f"{folder}{os.sep}{name}.JPEG") for name in table["imageid"]
            ),
        )
    else:
        raise B2TError(f"{root} needs val/<wnid>/ folders, or {SOLUTION} beside a flat val/.")
    rows = rows.with_columns(split=pl.lit("validation"), group=pl.lit(None, pl.String))
    return locate(rows, root, root)
