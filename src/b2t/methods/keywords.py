"""Keywords of the errors' captions. The only module that imports yake, which is AGPL-3.0."""

import polars as pl
import yake

from b2t.config import Keywords
from b2t.methods.sampling import WRONG


def extract_keywords(captions: list[str], settings: Keywords) -> list[str]:
    """YAKE's top keywords of a corpus, best first (Appendix G)."""
    # N-grams must not run from one caption into the next. YAKE reads the full stop of "sun." or
    # "trees." as an abbreviation's, so each caption ends in "!".
    corpus = " ".join(caption.rstrip(" .!") + "!" for caption in captions)
    extractor = yake.KeywordExtractor(
        n=settings.max_words,
        top=settings.top,
        dedup_lim=settings.deduplication,
        dedup_func="levs",  # The default in the version that the paper used.
    )
    return list(dict.fromkeys(keyword.lower() for keyword, _ in extractor.extract_keywords(corpus)))


def candidate_keywords(
    captions: pl.DataFrame, predictions: pl.DataFrame, settings: Keywords
) -> pl.DataFrame:
    """Keywords per class, and with a null `label` those of all errors together.

    Each captioner's captions are a corpus of their own, and `captioners` says who found what.
    """
    # YAKE's result depends on the order of the captions.
    errors = (
        predictions.filter(WRONG)
        .select("image", "label")
        .join(captions, on="image")
        .sort("image", "captioner")
    )
    corpora = [
        (label, rows)
        for (label,), rows in sorted(errors.partition_by("label", as_dict=True).items())
    ]
    found = pl.DataFrame(
        [
            (label, keyword, captioner)
            for label, rows in [*corpora, (None, errors)]
            for (captioner,), own in rows.group_by("captioner", maintain_order=True)
            for keyword in extract_keywords(own["caption"].to_list(), settings)
        ],
        schema=dict.fromkeys(("label", "keyword", "captioners"), pl.String),
        orient="row",
    )
    return found.group_by("label", "keyword", maintain_order=True).agg("captioners")
