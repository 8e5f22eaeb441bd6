"""The paper's lists of caption keywords: by class, by captioner and by template."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from b2t.arrays import vectors_of
from b2t.methods.comparison import contrast_with_influence, interval
from b2t.methods.lexicon import EmbedTexts
from b2t.methods.sampling import WRONG, hardest_first, without_copies

PAIR = ["label", "keyword"]


def keyword_lists(
    keywords: pl.DataFrame, pooled: pl.DataFrame, predictions: pl.DataFrame
) -> pl.DataFrame:
    """Tables 14 to 19: all classes together, then class by class, the hardest first."""
    overall = predictions.select(label=pl.lit(None, pl.String), accuracy=100 * (~WRONG).mean())
    rows = pl.concat([pooled, keywords], how="diagonal").filter(
        pl.col("sources").list.contains("caption")
    )
    return (
        pl.concat([overall, hardest_first(predictions)])
        .join(rows, on="label", nulls_equal=True, maintain_order="left_right")
        .select(
            *PAIR,
            "clip_score",
            "ci_low",
            "ci_high",
            "significant",
            100 * pl.col("subgroup_accuracy"),
            class_accuracy="accuracy",
        )
    )


def by_captioner(
    lists: pl.DataFrame, candidates: pl.DataFrame, captioners: Sequence[str]
) -> pl.DataFrame:
    """Table 8: one column per captioner, true where the keyword came from its captions."""
    return lists.join(candidates, on=PAIR, nulls_equal=True, maintain_order="left").select(
        *PAIR,
        "clip_score",
        "significant",
        **{name: pl.col("captioners").list.contains(pl.lit(name)) for name in captioners},
    )


def by_template(
    lists: pl.DataFrame,
    predictions: pl.DataFrame,
    embeddings: pl.DataFrame,
    templates: Sequence[str],
    embed: EmbedTexts,
) -> pl.DataFrame:
    """Table 9: each class's keywords, scored in each template."""
    rows = (
        lists.drop_nulls("label")
        .select(PAIR)
        .join(pl.DataFrame({"template": templates}), how="cross", maintain_order="left_right")
    )
    texts = embed(
        [
            template.replace("{}", word)
            for word, template in rows.select("keyword", "template").rows()
        ]
    )
    images = without_copies(predictions).partition_by("label", as_dict=True)
    scores = [pl.DataFrame(interval("clip_score", np.zeros(0), np.zeros((0, 0))))]
    for key, words in rows.with_row_index().group_by("label", maintain_order=True):
        own = images[key]
        similarity = 100 * vectors_of(own, embeddings) @ texts[words["index"].to_numpy()].T
        wrong = own.select(WRONG).to_series().to_numpy()
        scores.append(
            pl.DataFrame(
                interval(
                    "clip_score",
                    *contrast_with_influence(similarity, np.zeros(own.height, int), wrong),
                )
            )
        )
    return rows.hstack(pl.concat(scores))
