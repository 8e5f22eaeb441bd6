"""Which images to caption, and how much each caption then stands for."""

import hashlib
from typing import Literal

import polars as pl

WRONG = (pl.col("label") != pl.col("prediction")).alias("wrong")


def to_caption(
    predictions: pl.DataFrame, correct_per_class: int | Literal["all"], seed: int
) -> pl.DataFrame:
    """Every error, and per class a uniform sample of correct images, no larger than its errors.

    The sample is the lowest seeded hashes of the content, so a second classifier draws mostly
    the same images and finds their captions in the store.
    """
    if correct_per_class == "all":
        return predictions
    lots = [
        hashlib.sha256(f"{seed}:{sha256}".encode()).hexdigest() for sha256 in predictions["sha256"]
    ]
    quota = WRONG.sum().over("label").clip(upper_bound=correct_per_class)
    drawn = pl.col("lot").rank("ordinal").over("label", WRONG) <= quota
    return predictions.with_columns(lot=pl.Series(lots)).filter(WRONG | drawn).drop("lot")


def weigh(captioned: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """Add `weight`: images of the same class and outcome per caption (Horvitz-Thompson)."""
    sizes = predictions.group_by("label", WRONG).len("size")
    rows = captioned.with_columns(WRONG).join(sizes, on=["label", "wrong"], maintain_order="left")
    return rows.with_columns(weight=pl.col("size") / pl.len().over("label", "wrong")).drop(
        "size", "wrong"
    )
