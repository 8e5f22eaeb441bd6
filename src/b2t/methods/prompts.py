"""Table 1's prompts: class names, alone and followed by a context."""

from collections.abc import Mapping, Sequence

import polars as pl

from b2t.config import Published
from b2t.methods.kinds import names_a_class
from b2t.methods.lexicon import Lexicon
from b2t.methods.mentions import phrasing


def caption_keywords(keywords: pl.DataFrame) -> pl.DataFrame:
    """The paper's tables use these alone. Each gets its highest score in any class."""
    rows = keywords.filter(pl.col("sources").list.contains("caption"))
    best = rows.group_by("keyword").agg(pl.col("clip_score").max(), pl.col("significant").any())
    return best.sort("clip_score", "keyword", descending=[True, False])


def keyword_templates(
    keywords: pl.DataFrame,
    captions: Sequence[str],
    classes: Sequence[str],
    lexicon: Lexicon,
    limit: int,
) -> dict[str, list[str]]:
    """B2T-neg and B2T-pos (Section 3.2), from `caption_keywords`."""
    negative = keywords.filter(pl.col("clip_score") < 0).reverse()
    # "landbird with a duck" would pull the classes together instead of describing a context.
    is_context = pl.Series(
        [not names_a_class(word, classes, lexicon) for word in keywords["keyword"]],
        dtype=pl.Boolean,
    )
    positive = keywords.filter(is_context, pl.col("clip_score") > 0)
    if positive["significant"].any():
        positive = positive.filter("significant")
    return {
        method: ["{}", *(phrasing(word, captions) for word in rows["keyword"].head(limit))]
        for method, rows in (("b2t_neg", negative), ("b2t_pos", positive))
    }


def prompt_table(
    names: Mapping[str, str],
    discovered: Mapping[str, list[str]],
    group_names: list[str],
    paper: Published,
) -> pl.DataFrame:
    """Every class gets every template of a method, so no context favours a class."""
    templates = {
        "base": ["{}"],
        "group_names": group_names,
        **discovered,
        "b2t_pos_paper": paper.prompts,
    }
    rows = [
        (method, label, template.replace("{}", spelling, 1))
        for method, listed in templates.items()
        for label, name in names.items()
        for spelling in (
            paper.class_names.get(label, [name]) if method.endswith("_paper") else [name]
        )
        for template in listed
    ]
    return pl.DataFrame(rows, schema=["method", "label", "prompt"], orient="row")
