"""A prompt set's prompts, and images that were generated elsewhere."""

from pathlib import Path

import polars as pl

from b2t.config import PromptSet
from b2t.data.decode import decode
from b2t.data.files import image_files
from b2t.data.inspection import split_skipped, with_hashes
from b2t.data.tables import read_table
from b2t.errors import B2TError


def read_prompts(prompt_set: PromptSet) -> list[str]:
    prompts = [prompt.strip() for prompt in prompt_set.prompts]
    if path := prompt_set.table:
        listed = read_table(path, ["prompt"])["prompt"].drop_nulls()
        prompts.extend(listed.str.replace_all(r"\s+", " "))
        if not prompts:
            raise B2TError(f"{path} has no prompts.")
    return list(dict.fromkeys(prompts))


def import_images(folder: Path, prompt: str, store: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Like generated images without seeds, and those skipped. Black frames count as flagged."""
    if len(files := image_files(folder)) < 2:
        raise B2TError(
            f"{folder} holds fewer than two images. Give the folder of one prompt's images."
        )
    listed = pl.DataFrame({"image": list(files), "path": list(files.values())})
    images, skipped = split_skipped(with_hashes(listed, store))
    black = [
        decode(path, sha256, 1).getbbox() is None
        for path, sha256 in images.select("path", "sha256").rows()
    ]
    return images.with_columns(
        prompt=pl.lit(prompt), seed=pl.lit(None, pl.Int64), flagged=pl.Series(black), checked=False
    ), skipped
