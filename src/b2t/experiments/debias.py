"""Refitting the audited classifier's last layer, and comparing it with what it was."""

from dataclasses import dataclass

import polars as pl

from b2t.arrays import vectors_of
from b2t.config import Training
from b2t.experiments.setting import Setting, presence
from b2t.methods.heads import Head
from b2t.methods.metrics import accuracy_table
from b2t.methods.robust_head import robust_heads
from b2t.models.classifiers.refit import Backbone


@dataclass(frozen=True)
class Refitted:
    head: Head
    groups: pl.DataFrame
    table: pl.DataFrame


def refit(
    setting: Setting,
    backbone: Backbone,
    train: pl.DataFrame,
    audited: pl.DataFrame,
    settings: Training,
    seed: int,
) -> Refitted:
    """The audited images, with their `prediction` and `group`, serve only to measure."""
    detector = setting.detector(train)
    groups = setting.groups(train, detector)
    features = backbone.features(
        pl.concat([rows.select("image", "path", "sha256") for rows in (train, audited)])
    )
    (head,) = robust_heads(
        vectors_of(train, features),
        setting.classes(train),
        presence(groups),
        settings.shrinkages[:1],
        seed,
    )
    correct = {
        "before": (audited["prediction"] == audited["label"]).to_numpy(),
        "after": head.predict(vectors_of(audited, features)) == setting.classes(audited),
    }
    inferred = audited["group"].has_nulls()
    if inferred:
        audited = audited.with_columns(group=setting.groups(audited, detector)["context"])
        train = train.with_columns(group=groups["context"])
    table = accuracy_table(correct, audited, train, seed).with_columns(
        groups=pl.lit("inferred" if inferred else "true"),
        refitted=pl.lit("own" if backbone.audited else "clip"),
        contexts=len(setting.contexts),
    )
    return Refitted(head, groups, table)
