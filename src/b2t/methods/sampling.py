"""Which images to caption, and how much each caption then stands for."""

import hashlib
from collections.abc import Iterable
from typing import Literal

import polars as pl

Limit = int | Literal["all"]
WRONG = (pl.col("label") != pl.col("prediction")).alias("wrong")


def hardest_first(predictions: pl.DataFrame) -> pl.DataFrame:
    """Each `label` and its `accuracy` in percent."""
    return (
        predictions.group_by("label").agg(accuracy=100 * (~WRONG).mean()).sort("accuracy", "label")
    )


def lots(names: Iterable[str], seed: int) -> pl.Series:
    """A seeded order in which a name's place does not depend on the other names."""
    hashes = [hashlib.sha256(f"{seed}:{name}".encode()).hexdigest() for name in names]
    return pl.Series("lot", hashes, pl.String)


def without_copies(predictions: pl.DataFrame) -> pl.DataFrame:
    """Copies of one picture are one piece of evidence, however many names they have."""
    return predictions.unique(["sha256", "label", "prediction"], keep="first", maintain_order=True)


def to_caption(
    predictions: pl.DataFrame, correct_per_class: Limit, seed: int, errors_per_class: Limit = "all"
) -> pl.DataFrame:
    """Per class, uniform samples of errors and of correct images, the latter no larger.

    A sample is the lowest seeded hashes of the content, so a second classifier draws mostly
    the same images and finds their captions in the store.
    """
    if correct_per_class == "all":
        return predictions
    errors = WRONG.sum().over("label")
    wrong_quota = errors if errors_per_class == "all" else errors_per_class
    quota = pl.when(WRONG).then(wrong_quota).otherwise(errors.clip(upper_bound=correct_per_class))
    drawn = pl.col("lot").rank("ordinal").over("label", WRONG) <= quota
    return predictions.with_columns(lots(predictions["sha256"], seed)).filter(drawn).drop("lot")


def weigh(captioned: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """Add `weight`: images of the same class and outcome per caption (Horvitz-Thompson)."""
    sizes = predictions.group_by("label", WRONG).len("size")
    rows = captioned.with_columns(WRONG).join(sizes, on=["label", "wrong"], maintain_order="left")
    return rows.with_columns(weight=pl.col("size") / pl.len().over("label", "wrong")).drop(
        "size", "wrong"
    )


def one_per_image(captions: pl.DataFrame) -> pl.DataFrame:
    """An ensemble's captions of an image, joined into one."""
    return captions.group_by("image", maintain_order=True).agg(
        pl.col("caption").str.join(" "), pl.first("weight")
    )
