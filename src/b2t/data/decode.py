"""The one image decoder."""

import hashlib
import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from b2t.errors import B2TError, first_line

MAX_PIXELS = 250_000_000  # Above the 200 megapixels of the largest phone sensors.
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is lower; `decode` enforces ours.


def decode(path: str, sha256: str) -> Image.Image:
    """The image as a viewer shows it: upright, 8-bit RGB, on white where transparent."""
    content = Path(path).read_bytes()
    # Otherwise the store would keep the new picture's values under the old one's key.
    if hashlib.sha256(content).hexdigest() != sha256:
        raise B2TError(f"{path} changed during the run. Run the same command again.")
    try:
        image = Image.open(io.BytesIO(content))
        if image.width * image.height > MAX_PIXELS:
            raise B2TError(f"{path} has more than {MAX_PIXELS:,} pixels. Shrink or remove it.")
        return _rgb(ImageOps.exif_transpose(image))
    except (OSError, SyntaxError, ValueError) as error:
        reason = first_line(error).partition(" <")[0]
        raise B2TError(
            f"{path} is not a readable image ({reason}). Replace or remove it."
        ) from None


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow's convert() would clip 16-bit values at 255 instead of scaling them.
        image = Image.fromarray((np.asarray(image) >> 8).clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
