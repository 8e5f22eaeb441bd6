"""Which images each step may see."""

import polars as pl

from b2t.errors import B2TError, some


def audited(images: pl.DataFrame) -> pl.DataFrame:
    """The validation split; without one, whatever the model was not trained on; else all."""
    for held_out in (pl.col("split") == "validation", pl.col("split").ne_missing("train")):
        if (rows := images.filter(held_out)).height:
            return rows
    return images


def split(images: pl.DataFrame, name: str, purpose: str) -> pl.DataFrame:
    rows = images.filter(pl.col("split") == name)
    if rows.is_empty():
        raise B2TError(f"The data set has no {name} split, which is needed to {purpose}.")
    return rows


def unseen_test_split(images: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """The test images that played no part in finding the keywords."""
    test = split(images, "test", "evaluate").join(
        predictions, on="image", how="anti", maintain_order="left"
    )
    if test.is_empty():
        raise B2TError(
            "The keywords came from the test images, so none is left to evaluate on. Add a "
            "validation split."
        )
    return test


def grouped_splits(images: pl.DataFrame, groups: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The training and validation splits, with their inferred groups."""
    rows = images.join(groups.drop("label"), on="image", maintain_order="left")
    return split(rows, "train", "fit a model"), split(rows, "validation", "choose among models")


def training_rows(images: pl.DataFrame, audited: pl.DataFrame) -> pl.DataFrame:
    """The training split, or every image if there are no splits, without the audited pictures."""
    train = images.filter(pl.col("split").is_null() | (pl.col("split") == "train"))
    train = train.join(audited, on="sha256", how="anti", maintain_order="left")
    if train.is_empty():
        raise B2TError(
            "No training images are left once the audited, validation and test ones are held out. "
            "Give --train other images."
        )
    if missing := sorted(set(audited["label"]) - set(train["label"])):
        raise B2TError(
            f"The training images lack the audited classes {some(missing)}; they have "
            f"{some(train['label'].unique().sort())}."
        )
    return train
