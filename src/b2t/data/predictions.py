"""A user's predictions file."""

from pathlib import Path

import polars as pl

from b2t.config import Columns
from b2t.data.classes import spell_like
from b2t.data.columns import DECIMAL, origin, read_columns
from b2t.data.layouts.table import locate
from b2t.errors import B2TError, some


def read_predictions(
    source: Path | pl.DataFrame, root: Path, columns: Columns | None = None
) -> pl.DataFrame:
    """The rows to audit: those of the validation split, or all if the file has none."""
    rows = locate(
        read_columns(source, required=("image", "label", "prediction"), named=columns),
        root,
        origin(source),
    )
    if (rows["split"] == "validation").any():
        rows = rows.filter(pl.col("split") == "validation")
    # A probability of exactly 0 or 1 would match a label, and all others count as errors.
    scores = rows["prediction"].filter(rows["prediction"].str.contains(DECIMAL))
    if scores.len() and not rows["label"].str.contains(DECIMAL).any():
        raise B2TError(
            f"{origin(source)}: predictions such as {some(scores.head(3))} are scores. Give the "
            "predicted class, written like the labels."
        )
    predicted = spell_like(rows["prediction"], sorted(set(rows["label"])), origin(source))
    return rows.drop("split", "group").with_columns(prediction=predicted).sort("image")


def has_captions(predictions: pl.DataFrame) -> bool:
    return "caption" in predictions.columns and predictions["caption"].is_not_null().any()


def among_images(rows: pl.DataFrame, images: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Give each prediction its image's place and content hash from the images table."""
    if rows.is_empty():
        raise B2TError(
            f"None of the images that {path} audits can be read. skipped.csv lists them."
        )
    if (unknown := rows.join(images, on="image", how="anti")["image"]).len():
        raise B2TError(
            f"{path} lists {len(unknown)} images that are not in the data set: {some(unknown, 3)}. "
            f"The data set's are named like {some(images['image'].head(2))}."
        )
    return rows.drop("path").join(
        images.select("image", "path", "sha256"), on="image", maintain_order="left"
    )


def accept(predictions: pl.DataFrame) -> pl.DataFrame:
    """Where an image has several `accepted` classes, the predicted one among them is its label."""
    if "accepted" not in predictions.columns:
        return predictions
    hit = pl.col("accepted").list.contains(pl.col("prediction"))
    return predictions.with_columns(label=pl.when(hit).then("prediction").otherwise("label")).drop(
        "accepted"
    )
