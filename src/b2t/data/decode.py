"""The one image decoder."""

import hashlib
import io
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from b2t.errors import B2TError, first_line

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone sensors.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2  # Pillow warns past this, and refuses past twice this.
ENOUGH_PIXELS = 750  # Per side: well above what captioners and encoders shrink an image to.
# Pillow goes by content, and would hand PostScript named photo.jpg to Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM")


class UnreadableError(Exception):
    """Its text follows a file's name."""


def decode(path: str, sha256: str, at_least: int | None = None) -> Image.Image:
    """The image as a viewer shows it: upright, 8-bit RGB, on white where transparent.

    A JPEG comes out up to eight times smaller, and as much faster, if both of its sides then
    still have `at_least` pixels.
    """
    content = Path(path).read_bytes()
    # Otherwise the store would keep the new picture's values under the old one's key.
    if hashlib.sha256(content).hexdigest() != sha256:
        raise B2TError(f"{path} changed during the run. Run the same command again.")
    try:
        return read_image(io.BytesIO(content), at_least)
    except UnreadableError as error:
        raise B2TError(f"{path} {error}. Replace or remove it.") from None


def read_image(file: BinaryIO, at_least: int | None) -> Image.Image:
    try:
        image = Image.open(file, formats=FORMATS)
        if at_least:
            image.draft(None, (at_least, at_least))
        image.load()
        # Viewers show a picture whatever state its other tags are in. Pillow turns it first, and
        # only then fails to write them back.
        with suppress(IndexError, SyntaxError, TypeError, ValueError, struct.error):
            ImageOps.exif_transpose(image, in_place=True)
        return _rgb(image)
    except Image.DecompressionBombError:
        raise UnreadableError(f"has more than {MAX_PIXELS:,} pixels") from None
    except UnidentifiedImageError:
        raise UnreadableError(f"is not a readable image (b2t reads {', '.join(FORMATS)})") from None
    except MemoryError:
        raise
    except Exception as error:  # Each format's decoder has errors of its own.
        raise UnreadableError(f"is not a readable image ({first_line(error)})") from None


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow's convert() would clip deeper values at 255 instead of scaling them.
        values = np.nan_to_num(np.asarray(image))
        whites = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535)
        white = next((white for white in whites if values.max() <= white), values.max())
        image = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
