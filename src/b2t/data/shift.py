"""A distribution shift: clean and shifted images as one data set (Appendix G.1.1)."""

from pathlib import PurePath

import polars as pl

from b2t.errors import B2TError, some
from b2t.methods.sampling import lots
from b2t.methods.splits import audited


def pool(shifted: pl.DataFrame, clean: pl.DataFrame, share: float, seed: int) -> pl.DataFrame:
    """Validation is `share` of the shifted images and as many clean ones; test is the rest.

    A picture is known by its class and file name, which corrupted copies keep. All its copies
    land on one side, so no test picture helps to find the keywords.
    """
    if unknown := sorted(set(shifted["label"]) - set(clean["label"])):
        raise B2TError(
            f"The clean images lack the classes {some(unknown)}. They have "
            f"{some(sorted(set(clean['label'])))}. Name both sets' classes alike."
        )
    shifted, clean = _with_lots(shifted, "shifted", seed), _with_lots(clean, "clean", seed)
    order = shifted["lot"].unique().sort()
    drawn = pl.col("lot") <= order[max(round(share * len(order)), 1) - 1]
    offered = audited(clean).filter(pl.col("label").is_in(shifted["label"].unique().to_list()))
    chosen = offered.sort("lot").head(shifted.filter(drawn).height)["image"].to_list()
    # Without splits of its own, the rest of the clean set is there to train on.
    trains = pl.col("split").eq_missing("train") | pl.col("split").is_null().all()
    validation = pl.lit("validation")
    rows = [
        shifted.with_columns(split=pl.when(drawn).then(validation).otherwise(pl.lit("test"))),
        clean.with_columns(
            split=pl.when(pl.col("image").is_in(chosen))
            .then(validation)
            .when(trains)
            .then(pl.lit("train"))
        ),
    ]
    return pl.concat(rows, how="diagonal").drop("lot").sort("image")


def _with_lots(images: pl.DataFrame, group: str, seed: int) -> pl.DataFrame:
    pictures = (f"{label}:{PurePath(name).stem}" for label, name in images["label", "image"].rows())
    return images.with_columns(
        image=f"{group}/" + pl.col("image"), group=pl.lit(group), lot=lots(pictures, seed)
    )
