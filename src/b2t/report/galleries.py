"""The pictures that let a reader judge a finding."""

import base64
import io
from collections.abc import Mapping
from typing import Any

import polars as pl

from b2t.data.decode import decode
from b2t.methods.sampling import WRONG

THUMBNAIL_SIDE = 200
WRONG_SHOWN, RIGHT_SHOWN = 8, 4


def galleries(
    finding: Mapping[str, Any], images: pl.DataFrame, evidence: pl.DataFrame
) -> dict[str, Any]:
    """`images` are the predictions with their captions."""
    if finding["label"] is not None:
        images = images.filter(pl.col("label") == finding["label"])
    strengths = evidence.filter(pl.col("finding") == finding["finding"]).select("image", "strength")
    rows = images.join(strengths, on="image", how="left").sort(
        "strength", "image", descending=[True, False], nulls_last=True
    )
    shown = pl.col("strength").is_not_null()
    errors = rows.filter(WRONG & shown)
    # Only a sample of the correct images has a caption; show those first.
    right = rows.filter(~WRONG).sort(pl.col("caption").is_null(), maintain_order=True)
    return {
        "wrong": _cards(errors.head(WRONG_SHOWN)),
        "right_with": _cards(right.filter(shown).head(RIGHT_SHOWN)),
        "right_without": _cards(right.filter(~shown).head(RIGHT_SHOWN)),
        "error_names": errors["image"].to_list(),
    }


def _cards(rows: pl.DataFrame) -> list[dict[str, Any]]:
    return [
        row | {"thumbnail": thumbnail(row["path"], row["sha256"])}
        for row in rows.iter_rows(named=True)
    ]


def thumbnail(path: str, sha256: str) -> str:
    image = decode(path, sha256, THUMBNAIL_SIDE)
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.info.clear()  # The page gets sent around; a camera's comments stay behind.
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=75)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()
