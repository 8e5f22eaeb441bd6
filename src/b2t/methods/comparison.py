"""Two classifiers on the same images (Appendix C): their keywords, and what became of each bias."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.special import ndtri

from b2t.arrays import BoolArray, FloatArray, IntArray
from b2t.methods.significance import Strata, regress

Z = float(ndtri(0.975))
FIXED, REDUCED, KEPT, ADDED, UNCLEAR = "fixed", "reduced", "kept", "added", "unclear"


def contrast_with_influence(
    values: FloatArray, classes: IntArray, side: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """`significance.contrast` of each column, and each image's part in its error.

    Two estimates from the same images are paired by subtracting their influences.
    """
    strata = Strata.of(classes, side)
    influence = np.zeros(values.shape)
    if not len(strata.rows):
        return np.full(values.shape[1], np.nan), influence + np.nan
    difference, residuals = regress(values, strata)
    influence[strata.rows] = residuals * strata.outcome / (strata.outcome**2).sum()
    return difference, influence


def interval(name: str, estimate: FloatArray, influence: FloatArray) -> dict[str, FloatArray]:
    margin = Z * np.sqrt((influence**2).sum(axis=0))
    return {name: estimate, f"{name}_low": estimate - margin, f"{name}_high": estimate + margin}


def score_gaps(
    similarity: FloatArray, classes: IntArray, wrong: Mapping[str, BoolArray]
) -> dict[str, pl.DataFrame]:
    """Per classifier, each keyword's CLIP score and its paired gap to the first classifier's."""
    scores = {
        name: contrast_with_influence(similarity, classes, errors) for name, errors in wrong.items()
    }
    base, base_influence = next(iter(scores.values()))
    return {
        name: pl.DataFrame(
            interval("clip_score", score, influence)
            | interval("gap", score - base, influence - base_influence)
        ).fill_nan(None)
        for name, (score, influence) in scores.items()
    }


def cost_change(
    shown: BoolArray, classes: IntArray, before: BoolArray, after: BoolArray
) -> dict[str, float]:
    """The points of accuracy that showing a finding costs under two classifiers, and the change."""
    errors = 100.0 * np.stack([before, after, after.astype(float) - before], axis=1)
    columns = interval("", *contrast_with_influence(errors, classes, shown))
    return {
        name + suffix: float(values[number])
        for number, name in enumerate(("cost_before", "cost_after", "change"))
        for suffix, values in columns.items()
    }


def fate(cost: Mapping[str, float]) -> str:
    """Crossing the line of significance is no fix: the change itself must be significant."""
    before, after = cost["cost_before_low"] > 0, cost["cost_after_low"] > 0
    if cost["change_high"] < 0 and before:
        return REDUCED if after else FIXED
    if before and after:
        return KEPT
    return ADDED if after and cost["change_low"] > 0 else UNCLEAR
