"""The one decoder of users' text files."""

from pathlib import Path

import charset_normalizer

from b2t.errors import B2TError

# Strictest first. Left to choose among all it knows, the library misreads many short files.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    matches = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=0.3)
    if not matches:
        raise B2TError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding)))
