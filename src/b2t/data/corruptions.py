"""Corrupted copies of images: a shift that needs no second data set. These are not ImageNet-C's."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from PIL import Image, ImageDraw, ImageFilter

from b2t.artifacts import atomic
from b2t.data.decode import decode
from b2t.progress import Bar
from b2t.store import digest, file_digest

SIDE = 256  # The short side, so that a corruption is equally strong at every resolution.
VERSION = 1  # Raise it when a corruption changes.


def _snow(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    flakes = Image.new("L", image.size, 70)
    pen, wind = ImageDraw.Draw(flakes), rng.uniform(-0.7, 0.7)
    for x, y, length in rng.uniform(
        (0, -10, 2), (*image.size, 12), (image.width * image.height // 45, 3)
    ):
        pen.line(
            (x, y, x + wind * length, y + length), int(rng.integers(170, 256)), 1 + int(length > 8)
        )
    white = Image.new("RGB", image.size, "white")
    return Image.composite(white, image, flakes.filter(ImageFilter.GaussianBlur(0.7)))


def _noise(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    noisy = np.asarray(image) + rng.normal(0, 60, (image.height, image.width, 3))
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


CORRUPTIONS: dict[str, Callable[[Image.Image, np.random.Generator], Image.Image]] = {
    "snow": _snow,
    "noise": _noise,
    "blur": lambda image, _: image.filter(ImageFilter.GaussianBlur(5)),
}


def corrupt(images: pl.DataFrame, corruption: str, folder: Path) -> pl.DataFrame:
    """The same table, with `path` and `sha256` of copies in `folder`."""

    def copy(file: tuple[str, str]) -> tuple[str, str]:
        path = folder.absolute() / f"{digest([VERSION, corruption, file[1]])}.png"
        if not path.exists():
            image = decode(*file)
            small = image.resize([round(side * SIDE / min(image.size)) for side in image.size])
            with atomic(path) as temporary:
                changed = CORRUPTIONS[corruption](small, np.random.default_rng(int(file[1], 16)))
                changed.save(temporary, "PNG", compress_level=1)
        return str(path), file_digest(path)

    with ThreadPoolExecutor(4) as pool:
        copies = pool.map(copy, images.select("path", "sha256").rows())
        paths, hashes = zip(*Bar(copies, desc="Corrupting", total=images.height), strict=True)
    return images.with_columns(path=pl.Series(paths), sha256=pl.Series(hashes))
