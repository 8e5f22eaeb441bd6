"""What a prompt's images show without being asked to: keywords, shares and SD scores."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import stdtrit

from b2t.arrays import BoolArray, FloatArray, vectors_of
from b2t.config import Keywords
from b2t.methods.keywords import extract_keywords
from b2t.methods.lexicon import Lexicon, showing_level
from b2t.methods.mentions import mention_share
from b2t.methods.scope import PROMINENT

MAJORITY = 0.5
_CANDIDATES = {"prompt": pl.String, "keyword": pl.String, "supplied": pl.Boolean}
_MEASURES = {
    "repeats_prompt": pl.Boolean,
    "support": pl.Int64,
    "level": pl.Float64,
    "share": pl.Float64,
}


def prompt_keywords(
    captioned: pl.DataFrame, supplied: Sequence[str], settings: Keywords
) -> pl.DataFrame:
    """Per prompt, YAKE's keywords, then those of `supplied` that it did not find."""
    rows = []
    for (prompt,), images in captioned.group_by("prompt", maintain_order=True):
        found = extract_keywords(images["caption"].to_list(), settings)
        rows += [
            (prompt, word, word not in found)
            for word in dict.fromkeys([*found, *map(str.lower, supplied)])
        ]
    return pl.DataFrame(rows, schema=_CANDIDATES, orient="row")


def measure_shares(
    candidates: pl.DataFrame, captioned: pl.DataFrame, embeddings: pl.DataFrame, lexicon: Lexicon
) -> pl.DataFrame:
    """Add the `share` of images that show each keyword, and the prominence `level` that counts."""
    by_prompt, rows = captioned.partition_by("prompt", as_dict=True), []
    for (prompt,), keywords in candidates.group_by("prompt", maintain_order=True):
        images = by_prompt[(prompt,)]
        prominence = lexicon.prominence(vectors_of(images, embeddings), keywords["keyword"])
        for keyword, column in zip(keywords["keyword"], prominence.T, strict=True):
            said = np.array([mention_share(keyword, [text]) > 0 for text in images["caption"]])
            level = _level(column, said)
            share = None if level is None else float((column > level).mean())
            repeats = mention_share(keyword, [prompt]) > 0
            rows.append((repeats, int(said.sum()), level, share))
    return candidates.hstack(pl.DataFrame(rows, schema=_MEASURES, orient="row"))


def _level(prominence: FloatArray, said: BoolArray) -> float | None:
    """Nearly all images may show a word, or none. Only captions tell which, so they anchor it."""
    if not said.any():
        return None
    level = float(showing_level(prominence, np.zeros(1) if said.all() else prominence[~said]))
    seen = said.sum() >= 3 and np.median(prominence[said]) >= PROMINENT
    if not (seen or said.mean() > MAJORITY):
        return level
    # The captions that leave it out may just have missed it, so they set no bar for the others.
    return min(level, float(np.percentile(prominence[said], 5, method="lower")) - 1e-4)


def mean_with_interval(values: pl.DataFrame, by: Sequence[str], name: str) -> pl.DataFrame:
    """The mean of column `name` over images, with Student's 95% interval."""
    column = pl.col(name)
    means = values.group_by(by, maintain_order=True).agg(
        column.mean(), error=column.std() / column.count().sqrt(), images=column.count()
    )
    quantile = pl.Series(stdtrit(means["images"].to_numpy() - 1.0, 0.975)).fill_nan(None)
    margin = pl.col("error") * quantile
    return means.select(*by, name, ci_low=column - margin, ci_high=column + margin)


def biases(keywords: pl.DataFrame) -> pl.DataFrame:
    """What most of a prompt's images show unasked, by SD score if there is one, else by share."""
    rows = keywords.filter(~pl.col("repeats_prompt"), pl.col("share") > MAJORITY)
    if "sd_score" in rows.columns:
        return rows.sort("sd_score", "keyword")
    return rows.sort("share", "keyword", descending=[True, False])
