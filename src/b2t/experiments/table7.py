"""Table 7: last layers on frozen features, fitted on the training split alone."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from b2t.arrays import BoolArray, IntArray, indices, vectors_of
from b2t.config import Training
from b2t.experiments.setting import presence
from b2t.methods.effects import group_ids
from b2t.methods.heads import Head, fit_head
from b2t.methods.robust_head import class_balanced_heads, jtt_heads, most_robust, robust_heads


def head_predictions(
    train: pl.DataFrame,
    validation: pl.DataFrame,
    test: pl.DataFrame,
    features: Mapping[str, pl.DataFrame],
    settings: Training,
    seed: int,
) -> dict[str, IntArray]:
    """Per row, the test predictions of each seed. Convex fits need only one.

    `train` and `validation` carry the inferred groups. The first of `features` gets every row.
    """
    labels = sorted(set(train["label"]))
    rows: dict[str, IntArray] = {}
    for backbone, table in features.items():
        bench = _Bench(train, validation, test, table, labels)
        inferred = presence(train), presence(validation)
        seeds = range(seed, seed + settings.seeds)
        if rows:
            rows[f"b2t_head_{backbone}"] = bench.robust(*inferred, settings, seeds)
            continue
        rows["erm"] = bench.best(
            [fit_head(bench.features, bench.classes, settings.inverse_penalty)], inferred[1]
        )
        rows["class_balanced"] = bench.best(
            class_balanced_heads(bench.features, bench.classes), inferred[1]
        )
        rows["jtt"] = bench.best(jtt_heads(bench.features, bench.classes), inferred[1])
        rows["b2t_head"] = bench.robust(*inferred, settings, seeds)
        if not (train["group"].has_nulls() or validation["group"].has_nulls()):
            known = sorted({*train["group"], *validation["group"]})
            true = [
                indices(split["group"], known)[:, None] == np.arange(1, len(known))
                for split in (train, validation)
            ]
            rows["b2t_head_oracle"] = bench.robust(true[0], true[1], settings, seeds)
    return rows


class _Bench:
    """Fits on the training split, chooses on validation, and predicts the test split."""

    def __init__(
        self,
        train: pl.DataFrame,
        validation: pl.DataFrame,
        test: pl.DataFrame,
        table: pl.DataFrame,
        labels: list[str],
    ) -> None:
        self.features, self.classes = vectors_of(train, table), indices(train["label"], labels)
        self.validation = vectors_of(validation, table), indices(validation["label"], labels)
        self.test = vectors_of(test, table)

    def best(self, heads: Iterable[Head], contexts: BoolArray) -> IntArray:
        features, classes = self.validation
        return most_robust(heads, features, classes, group_ids(classes, contexts)).predict(
            self.test
        )[None]

    def robust(
        self, in_train: BoolArray, in_validation: BoolArray, settings: Training, seeds: range
    ) -> IntArray:
        fits = (
            robust_heads(self.features, self.classes, in_train, settings.shrinkages, seed)
            for seed in seeds
        )
        return np.concatenate([self.best(heads, in_validation) for heads in fits])
