"""Captions through the store, by whichever kind of captioner a name stands for."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

import polars as pl

from b2t.config import Captioning
from b2t.errors import B2TError
from b2t.models.cached import Files, Models
from b2t.models.names import is_clipcap

if TYPE_CHECKING:
    from b2t.models.engine import Engine

MODULES = {"transformers": "transformers_model", "open_clip": "coca", "clipcap": "clipcap"}


def captions(images: pl.DataFrame, name: str, settings: Captioning, models: Models) -> pl.Series:
    pinned = models.pin(name)

    def compute(files: Files, engine: "Engine") -> Iterator[list[str]]:
        kind = "clipcap" if is_clipcap(name) else pinned.library()
        if kind not in MODULES:
            raise B2TError(f"{name} is a {kind} model, which writes no captions.")
        module = import_module(f"b2t.models.captioners.{MODULES[kind]}")
        for batch in module.caption_images(pinned, settings, files, models, engine):
            yield [" ".join(text.partition(".")[0].split()) + "." for text in batch]

    recipe: dict[str, Any]
    if is_clipcap(name):
        recipe = {part: models.pin(model).identity for part, model in settings.clipcap}
    else:
        recipe = settings.params("instruction", "opening", "max_tokens")
        recipe |= settings.params("task_prompt") if settings.task_prompt else {}
    return models.per_image("captions", pinned.identity | recipe, images, compute).cast(pl.String)
