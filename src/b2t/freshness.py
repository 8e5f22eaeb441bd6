"""Fingerprints of what Snakemake does not watch: folders of images, model files, b2t itself.

Rules carry them as params, so a change reruns the rule, and the store keeps that rerun cheap.
"""

import hashlib
import os
import uuid
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from b2t.config import Classifier, Source
from b2t.data.files import IMAGE_SUFFIXES, TABLE_SUFFIXES, walk
from b2t.errors import B2TError
from b2t.locations import PACKAGE
from b2t.models.names import is_function, side_files


def stamp(paths: Iterable[str | Path]) -> str:
    """Changes when a file is added, removed or written, even if its mtime is put back."""
    state = hashlib.sha256()
    for path in paths:
        try:
            about = os.stat(path)  # noqa: PTH116 - building a Path per image doubles a no-op's scan
            facts = (about.st_size, about.st_mtime_ns, about.st_ctime_ns)
        except OSError:
            facts = None
        state.update(repr((str(path), facts)).encode())
    return state.hexdigest()


@cache
def code_stamp() -> str:
    """Changes with b2t's own content, but not on a reinstall."""
    files = sorted(
        path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".yaml", ".html", ".css")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def source_stamp(source: Source) -> str:
    root = source.root.absolute()
    if source.table is None:
        return stamp([root] if root.is_file() else walk(root, IMAGE_SUFFIXES | TABLE_SUFFIXES))
    # Imported here because polars and DuckDB would slow every other no-op.
    from b2t.data.layouts import table

    try:
        return stamp([source.table, *table.read(source)["path"]])
    except B2TError:
        return "unreadable"  # The job reads it again and reports why.


def model_stamp(*names: str | Path | None) -> str:
    """Fingerprint those names that are local files or folders; hub names never change."""
    paths = [Path(name).absolute() for name in names if name and os.path.exists(name)]  # noqa: PTH110
    inside = (file for path in paths for file in walk(path))
    return stamp([*filter(Path.is_file, paths), *inside])


def classifier_stamp(classifier: Classifier) -> str:
    if classifier.model and is_function(classifier.model):
        # A function can read any file, so nothing shows that its answers still hold.
        return uuid.uuid4().hex
    return model_stamp(classifier.predictions, classifier.model, *side_files(classifier))
