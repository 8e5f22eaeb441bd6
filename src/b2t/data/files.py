"""Finding the files that are data."""

import os
import re
from collections.abc import Iterator, Set
from pathlib import Path

from b2t.errors import B2TError, some
from b2t.locations import LOCAL_CONFIG

IMAGE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jfif", "png", "webp", "bmp", "gif", "tif", "tiff", "avif", "ppm", "pgm"}
    # Not read, but listed as skipped: phones save these, and they must not go missing unnoticed.
    | {"heic", "heif", "jxl"}
)
TABLE_SUFFIXES = frozenset({"csv", "tsv", "txt", "parquet", "xlsx", "json"})
# What operating systems and file servers add to a folder.
NO_DATA = (".", "__MACOSX", "@eaDir", "lost+found", "$RECYCLE.BIN", "System Volume Information")


def walk(root: Path, suffixes: Set[str] | None = None) -> Iterator[str]:
    """Files under `root`, in a fixed order, through links, without hidden files or audits."""
    # A link back to a folder that we are inside would never end.
    ancestors: dict[str, frozenset[str]] = {}
    for folder, folders, files in os.walk(root, onerror=_raise_if_denied, followlinks=True):
        real = os.path.realpath(folder)
        above = ancestors.get(folder.rpartition(os.sep)[0], frozenset())
        ancestors[folder] = above | {real}
        if real in above or (above and LOCAL_CONFIG in files):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(NO_DATA))
        for name in sorted(files):
            wanted = suffixes is None or name.rpartition(".")[2].lower() in suffixes
            if wanted and not name.startswith("."):
                yield f"{folder}{os.sep}{name}"


def _raise_if_denied(error: OSError) -> None:
    """os.walk would leave the folder out, and with it a whole class."""
    if isinstance(error, PermissionError):
        raise error


def image_files(root: Path) -> dict[str, str]:
    """The full path of each image under `root`, by its name from there."""
    paths = list(walk(root.absolute(), IMAGE_SUFFIXES))
    # Python stands in for such bytes with surrogates, which no table can hold.
    if odd := [path for path in paths if re.search("[\udc80-\udcff]", path)]:
        raise B2TError(f"The names of {some(odd, 3)} are not in UTF-8. Rename those files.")
    return {os.path.relpath(path, root): path for path in paths}
