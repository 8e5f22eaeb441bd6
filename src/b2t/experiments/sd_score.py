"""Tables 10 and 20: the SD score of each prompt's keywords. Lower means more present."""

import polars as pl

from b2t.config import SdScore
from b2t.methods.attributes import mean_with_interval
from b2t.models.diffusion.requests import NOISE_LEVELS
from b2t.models.diffusion.stored import StoredGenerator

PAIR = ("prompt", "keyword")


def sd_scores(
    generated: pl.DataFrame, keywords: pl.DataFrame, generator: StoredGenerator, settings: SdScore
) -> pl.DataFrame:
    """`keywords` with `sd_score` and its interval, lowest first within each prompt."""
    pairs = generated.filter(~pl.col("flagged")).join(
        keywords.select(PAIR), on="prompt", maintain_order="left_right"
    )
    scored = pairs.with_columns(sd_score=generator.distances(pairs, settings))
    table = keywords.with_row_index("row").join(
        mean_with_interval(scored, PAIR, "sd_score"), on=PAIR
    )
    return table.sort(pl.min("row").over("prompt"), "sd_score", "keyword").drop("row")


def by_noise_level(
    generated: pl.DataFrame, keywords: pl.DataFrame, generator: StoredGenerator, settings: SdScore
) -> pl.DataFrame:
    """One column per noise level, in the order of the first."""
    columns = [
        sd_scores(
            generated, keywords, generator, settings.model_copy(update={"noise": level})
        ).select(
            *PAIR,
            "supplied",
            pl.col("sd_score").alias(level),
            pl.col("ci_low", "ci_high").name.prefix(f"{level}_"),
        )
        for level in NOISE_LEVELS
    ]
    table = columns[0]
    for other in columns[1:]:
        table = table.join(other.drop("supplied"), on=PAIR, maintain_order="left")
    return table
