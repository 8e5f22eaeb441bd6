"""Scoring guesses at who is in a minority group."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score, roc_curve

from b2t.arrays import BoolArray, FloatArray


def in_minority(rows: pl.DataFrame, train: pl.DataFrame) -> BoolArray:
    """A `group` is a minority of its class if `train` has under half as many as of the largest."""
    sizes = train.group_by("label", "group").len()
    common = sizes.filter(2 * pl.col("len") >= pl.col("len").max().over("label"))
    return (
        rows.join(
            common, on=["label", "group"], how="left", maintain_order="left", nulls_equal=True
        )["len"]
        .is_null()
        .to_numpy()
    )


def guessed_minority(train: pl.DataFrame, guesses: pl.Series) -> BoolArray:
    guessed = train.select("label", group=guesses)
    return in_minority(guessed, guessed)


def f1_table(truth: BoolArray, guesses: Mapping[str, BoolArray]) -> pl.DataFrame:
    rows = [
        (
            method,
            *precision_recall_fscore_support(truth, guess, average="binary", zero_division=0)[:3],
        )
        for method, guess in guesses.items()
    ]
    return pl.DataFrame(rows, schema=["method", "precision", "recall", "f1"], orient="row")


def roc_table(label: str, truth: BoolArray, scores: Mapping[str, FloatArray]) -> pl.DataFrame:
    """Per method, its AUROC and its curve at each whole percent of false positives."""
    grid = np.linspace(0, 1, 101)
    return pl.DataFrame(
        {
            "label": label,
            "method": list(scores),
            "auroc": [roc_auc_score(truth, score) for score in scores.values()],
            "true_positive_rates": [
                np.interp(grid, *roc_curve(truth, score)[:2]).tolist() for score in scores.values()
            ],
        }
    )
