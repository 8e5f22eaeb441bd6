"""Finding the files that are data."""

import os
from collections.abc import Iterator, Set
from pathlib import Path

from b2t.locations import LOCAL_CONFIG

IMAGE_SUFFIXES = frozenset(
    {"jpg", "jpeg", "jfif", "png", "webp", "bmp", "gif", "tif", "tiff", "avif", "ppm", "pgm"}
)
TABLE_SUFFIXES = frozenset({"csv", "tsv", "txt", "parquet", "xlsx", "json"})


def walk(root: Path, suffixes: Set[str] | None = None) -> Iterator[str]:
    """Files under `root`, in a fixed order, through links, without hidden files or audits."""
    # A link back to a folder that we are inside would never end.
    ancestors: dict[str, frozenset[str]] = {}
    for folder, folders, files in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        above = ancestors.get(folder.rpartition(os.sep)[0], frozenset())
        ancestors[folder] = above | {real}
        if real in above or (above and LOCAL_CONFIG in files):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(files):
            wanted = suffixes is None or name.rpartition(".")[2].lower() in suffixes
            if wanted and not name.startswith("."):
                yield f"{folder}{os.sep}{name}"
