"""The captions of an audit: supplied by the user, or made for the images that need one."""

import math
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from PIL import Image

from b2t.arrays import FloatArray, matrix
from b2t.config import Captioning
from b2t.data.captions import imported_captions
from b2t.data.decode import decode
from b2t.data.predictions import has_captions
from b2t.methods.sampling import hardest_first, to_caption, weigh
from b2t.models.cached import Files, Models
from b2t.models.captioners.stored import captions
from b2t.models.names import is_table
from b2t.store import file_digest

if TYPE_CHECKING:
    from b2t.models.engine import Engine

MARKED_FROM = 0.4  # Of the map's peak.
PART_SIDE = 512  # No captioner reads more.


def choose(
    predictions: pl.DataFrame,
    settings: Captioning,
    seed: int,
    hardest_classes: int | None = None,
    quick: bool = False,
) -> pl.DataFrame:
    """The images that get a caption. A `quick` audit has only those that came with one."""
    if has_captions(predictions):
        return predictions.drop_nulls("caption")
    if hardest_classes:
        hardest = hardest_first(predictions).head(hardest_classes)
        predictions = predictions.join(hardest, on="label", how="semi", maintain_order="left")
    return (
        predictions.clear()
        if quick
        else to_caption(predictions, settings.correct_per_class, seed, settings.errors_per_class)
    )


def caption(
    chosen: pl.DataFrame, predictions: pl.DataFrame, models: Models, settings: Captioning
) -> pl.DataFrame:
    if has_captions(predictions) or chosen.is_empty():
        captioned = chosen.with_columns(
            captioner=pl.lit("supplied"),
            caption=chosen.get_column("caption", default=pl.Series(dtype=pl.String)),
        )
    else:
        captioned = caption_each(chosen, models, settings)
    weights = weigh(captioned.unique("image", maintain_order=True), predictions)
    return captioned.select("image", "captioner", "caption").join(
        weights.select("image", "weight"), on="image", maintain_order="left"
    )


def caption_each(images: pl.DataFrame, models: Models, settings: Captioning) -> pl.DataFrame:
    """One row per image and captioner. A part's captions count as another captioner's."""
    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        wanted = settings.parts and images.height
        views = {"": images} | (
            _parts(images, models, settings.parts_model, Path(scratch)) if wanted else {}
        )
        for name in settings.captioners:
            if is_table(name):
                found[name] = imported_captions(Path(name), images["image"])
                continue
            for suffix, view in views.items():
                found[name + suffix] = captions(view, name, settings, models)
    return pl.concat(
        images.with_columns(captioner=pl.lit(name), caption=texts) for name, texts in found.items()
    ).drop_nulls("caption")


def _parts(
    images: pl.DataFrame, models: Models, name: str, folder: Path
) -> dict[str, pl.DataFrame]:
    """Appendix F.2: copies with only the marked region left, and with only the rest."""
    pinned = models.pin(name)

    def compute(files: Files, engine: "Engine") -> Any:
        from b2t.models.saliency import grad_cam

        return grad_cam(pinned, files, engine)

    maps = matrix(models.per_image("saliency", pinned.identity, images, compute))
    views: dict[str, list[tuple[str, str]]] = {" (marked region)": [], " (other regions)": []}
    for number, (file, heat) in enumerate(
        zip(images.select("path", "sha256").rows(), maps, strict=True)
    ):
        for side, (files, part) in enumerate(
            zip(views.values(), split_image(decode(*file), heat), strict=True)
        ):
            part.save(path := folder / f"{number}-{side}.png", compress_level=1)
            files.append((str(path), file_digest(path)))
    return {
        suffix: pl.DataFrame(files, schema=["path", "sha256"], orient="row")
        for suffix, files in views.items()
    }


def split_image(image: Image.Image, heat: FloatArray) -> tuple[Image.Image, Image.Image]:
    image.thumbnail((PART_SIDE, PART_SIDE))
    square = Image.fromarray(heat.reshape(math.isqrt(len(heat)), -1))
    marked = (
        np.asarray(square.resize(image.size, Image.Resampling.BICUBIC)) > MARKED_FROM * heat.max()
    )
    mask, blank = Image.fromarray(marked), Image.new("RGB", image.size, "white")
    return Image.composite(image, blank, mask), Image.composite(blank, image, mask)
