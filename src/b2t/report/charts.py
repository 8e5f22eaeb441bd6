"""The geometry of the score charts, in percent of the plot's width."""

from collections.abc import Collection
from typing import Any

import polars as pl

BARS = 10


def score_chart(keywords: pl.DataFrame, headlines: Collection[str]) -> dict[str, Any]:
    """The findings' own keywords, then significant ones, then the highest of the rest."""
    leading = keywords.sort(
        pl.col("keyword").is_in(list(headlines)), "significant", "clip_score", descending=True
    )
    rows = leading.head(BARS).sort("clip_score", descending=True).to_dicts()
    low = min(0, *(row["ci_low"] for row in rows))
    span = max(1e-6, *(row["ci_high"] - low for row in rows), -low)

    def position(score: float) -> float:
        return round(100 * (score - low) / span, 1)

    return {
        "zero": position(0),
        "bars": [
            row
            | {
                "left": position(row["ci_low"]),
                "right": position(row["ci_high"]),
                "dot": position(row["clip_score"]),
            }
            for row in rows
        ],
    }
