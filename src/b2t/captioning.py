"""The captions of an audit: supplied by the user, or made for the images that need one."""

import polars as pl

from b2t.config import Captioning
from b2t.methods.sampling import to_caption, weigh
from b2t.models.cached import Models


def caption(
    predictions: pl.DataFrame, models: Models, settings: Captioning, seed: int
) -> pl.DataFrame:
    if "caption" in predictions.columns and predictions["caption"].is_not_null().any():
        captioned = predictions.drop_nulls("caption").with_columns(captioner=pl.lit("supplied"))
    else:
        chosen = to_caption(predictions, settings.correct_per_class, seed)
        captioned = chosen.with_columns(
            captioner=pl.lit(settings.model), caption=models.captions(chosen, settings)
        )
    return weigh(captioned, predictions).select("image", "captioner", "caption", "weight")
