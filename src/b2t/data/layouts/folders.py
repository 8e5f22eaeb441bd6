"""One folder per class, with or without split folders above them."""

import os
import unicodedata

import polars as pl

from b2t.config import Source
from b2t.data.columns import SPLIT_BY_SPELLING
from b2t.data.files import image_files
from b2t.errors import B2TError, some


def read(source: Source) -> pl.DataFrame:
    root = source.root.absolute()
    files = image_files(root)
    names = list(files)
    parts = [name.split(os.sep) for name in names]  # noqa: PTH206
    if loose := [name for name, part in zip(names, parts, strict=True) if len(part) == 1]:
        raise B2TError(
            f"{root} holds images outside class folders ({some(loose, 3)}). Move them into one "
            "folder per class, or give a table of paths and labels."
        )
    tops = {part[0] for part in parts}
    # "train" is also a vehicle, and "0" a digit: a split folder holds folders, and has a word for
    # a name.
    splits = {
        part[0]
        for part in parts
        if len(part) > 2 and part[0].lower() in SPLIT_BY_SPELLING and not part[0].isdigit()
    }
    if splits and (splits != tops or any(len(part) == 2 for part in parts)):
        odd = [
            name
            for name, part in zip(names, parts, strict=True)
            if part[0] not in splits or len(part) == 2
        ]
        raise B2TError(
            f"{root} has split folders ({some(sorted(splits))}), but also images that are not in "
            f"SPLIT/CLASS/ ({some(odd, 3)}). Point b2t at one split's folder, or give a table."
        )
    return pl.DataFrame(
        {
            "image": names,
            "path": list(files.values()),
            # macOS writes a folder's accents as letters of their own.
            "label": [unicodedata.normalize("NFC", part[bool(splits)]) for part in parts],
            "split": [SPLIT_BY_SPELLING[part[0].lower()] if splits else None for part in parts],
            "group": [None] * len(names),
        },
        schema=dict.fromkeys(("image", "path", "label", "split", "group"), pl.String),
    )
