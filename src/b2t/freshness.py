"""Fingerprints of what Snakemake does not watch: folders of images, model files, b2t itself.

Rules carry them as params, so a change reruns the rule, and the store keeps that rerun cheap.
"""

import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from b2t.config import Classifier, Source
from b2t.data.files import IMAGE_SUFFIXES, TABLE_SUFFIXES, walk
from b2t.errors import B2TError
from b2t.locations import PACKAGE
from b2t.models.names import is_function, side_files


def stamp(paths: Iterable[str | Path]) -> str:
    """Changes when a file is added, removed or written, even if its mtime is put back."""
    state = hashlib.sha256()
    try:
        for path in paths:
            state.update(repr((str(path), _facts(path))).encode())
    except (B2TError, OSError):
        return "unreadable"  # The job lists them again and reports why.
    return state.hexdigest()


def _facts(path: str | Path) -> tuple[int, int, int] | None:
    try:
        about = os.stat(path)  # noqa: PTH116 - building a Path per image doubles a no-op's scan
    except OSError:
        return None
    return about.st_size, about.st_mtime_ns, about.st_ctime_ns


@cache
def code_stamp() -> str:
    """Changes with b2t's own content, but not on a reinstall."""
    files = sorted(
        path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".yaml", ".html", ".css")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def source_stamp(source: Source) -> str:
    return stamp(_source_files(source))


def _source_files(source: Source) -> Iterator[str | Path]:
    root = source.root.absolute()
    if source.table is None:
        yield from [root] if root.is_file() else walk(root, IMAGE_SUFFIXES | TABLE_SUFFIXES)
    else:
        # Imported here because polars and DuckDB would slow every other no-op.
        from b2t.data.layouts import table

        yield source.table
        yield from table.read(source)["path"]


def model_stamp(*names: str | Path | None) -> str:
    """Fingerprint those names that are local files or folders; hub names never change."""
    paths = [Path(name).absolute() for name in names if name and os.path.exists(name)]  # noqa: PTH110
    return stamp(chain([path for path in paths if path.is_file()], *map(walk, paths)))


def classifier_stamp(classifier: Classifier) -> str:
    if classifier.model and is_function(classifier.model):
        # A function can read any file, so nothing shows that its answers still hold.
        return uuid.uuid4().hex
    return model_stamp(classifier.predictions, classifier.model, *side_files(classifier))
