"""Worst-group, average and per-group accuracy, with 95% intervals."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.linalg import block_diag
from scipy.special import betaincinv

from b2t.arrays import BoolArray, FloatArray, indices
from b2t.errors import B2TError
from b2t.methods.sampling import WRONG

RESAMPLES = 2000
GROUP = pl.concat_str("label", "group", separator="/", ignore_nulls=True)


def accuracy_table(
    correct: Mapping[str, BoolArray], test: pl.DataFrame, train: pl.DataFrame, seed: int
) -> pl.DataFrame:
    """One row per method, in percent. A group is a class and an attribute.

    `correct` has one entry per test image, or a row of them per seed; seeds are averaged.
    Intervals come from a
    bootstrap within groups. All methods share its resamples, so `worst_group_gain` and
    `average_gain`, over the first method, are paired.
    """
    names = test.select(GROUP).to_series()
    groups = sorted(set(names))
    member = indices(names, groups)
    runs = [np.atleast_2d(rows) for rows in correct.values()]
    outcomes = 100.0 * np.concatenate(runs).T
    over_seeds = block_diag(*(np.full((len(rows), 1), 1 / len(rows)) for rows in runs))
    rng = np.random.default_rng(seed)
    # Axes: the observed value followed by its resamples, runs, groups.
    accuracy = np.stack(
        [_resampled(outcomes[member == g], rng) for g in range(len(groups))], axis=2
    )
    worst, average = accuracy.min(axis=2), np.average(accuracy, axis=2, weights=np.bincount(member))
    figures = {"worst_group": worst, "average": average}
    trained_on = train.select(GROUP).to_series()
    if any(counts := [(trained_on == group).sum() for group in groups]):
        figures["train_weighted_average"] = np.average(accuracy, axis=2, weights=counts)
    figures["worst_group_gain"] = worst - worst @ over_seeds[:, :1]
    figures["average_gain"] = average - average @ over_seeds[:, :1]
    figures |= {f"accuracy:{group}": accuracy[:, :, g] for g, group in enumerate(groups)}
    columns: dict[str, FloatArray] = {}
    for name, per_run in figures.items():
        values = (per_run @ over_seeds).round(9)
        low, high = np.percentile(values[1:], [2.5, 97.5], axis=0)
        columns |= {name: values[0], f"{name}_low": low, f"{name}_high": high}
    table = pl.DataFrame({"method": list(correct), **columns})
    return table.select(
        "method", "worst_group", "average", pl.exclude("method", "worst_group", "average")
    )


def _resampled(outcomes: FloatArray, rng: np.random.Generator) -> FloatArray:
    # Images with the same outcomes are interchangeable, so draw how often each pattern occurs.
    patterns, counts = np.unique(outcomes, axis=0, return_counts=True)
    draws = rng.multinomial(len(outcomes), counts / len(outcomes), size=RESAMPLES)
    return np.vstack([counts, draws]) @ patterns / len(outcomes)


def percent_with_interval(outcomes: pl.Series) -> pl.DataFrame:
    """Each list of booleans as a percentage, with Clopper and Pearson's 95% interval."""
    hits, total = outcomes.list.sum().to_numpy(), outcomes.list.len().to_numpy()
    name = outcomes.name
    return pl.DataFrame(
        [
            100 * outcomes.list.mean(),
            pl.Series(f"{name}_low", 100 * betaincinv(hits, total - hits + 1, 0.025)).fill_nan(0),
            pl.Series(f"{name}_high", 100 * betaincinv(hits + 1, total - hits, 0.975)).fill_nan(
                100
            ),
        ]
    )


def accuracy_by_group(predictions: pl.DataFrame, images: pl.DataFrame) -> pl.DataFrame:
    rows = predictions.join(images.select("image", "group"), on="image").drop_nulls("group")
    if rows.is_empty():
        raise B2TError("The audited images have no true groups. Add a column named 'group'.")
    groups = rows.group_by("group").agg(images=pl.len(), accuracy=~WRONG).sort("group")
    return groups.with_columns(percent_with_interval(groups["accuracy"]))
