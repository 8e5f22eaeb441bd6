"""A prompt set's prompts, and images that were generated elsewhere."""

import os
from pathlib import Path

import polars as pl

from b2t.config import PromptSet
from b2t.data.decode import decode
from b2t.data.files import IMAGE_SUFFIXES, walk
from b2t.data.inspection import split_skipped, with_hashes
from b2t.data.tables import read_table, require_columns
from b2t.errors import B2TError


def read_prompts(prompt_set: PromptSet) -> list[str]:
    prompts = [prompt.strip() for prompt in prompt_set.prompts]
    if path := prompt_set.table:
        listed = require_columns(read_table(path), ["prompt"], path)["prompt"].drop_nulls()
        prompts.extend(listed.str.replace_all(r"\s+", " "))
        if not prompts:
            raise B2TError(f"{path} has no prompts.")
    return list(dict.fromkeys(prompts))


def import_images(folder: Path, prompt: str) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Like generated images without seeds, and those skipped. Black frames count as flagged."""
    paths = list(walk(folder.absolute(), IMAGE_SUFFIXES))
    if len(paths) < 2:
        raise B2TError(
            f"{folder} holds fewer than two images. Give the folder of one prompt's images."
        )
    names = [os.path.relpath(path, folder) for path in paths]
    images, skipped = split_skipped(with_hashes(pl.DataFrame({"image": names, "path": paths})))
    black = [decode(*file).getbbox() is None for file in images.select("path", "sha256").rows()]
    return images.with_columns(
        prompt=pl.lit(prompt), seed=pl.lit(None, pl.Int64), flagged=pl.Series(black), checked=False
    ), skipped
