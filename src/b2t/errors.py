"""The one exception that users see."""

import errno
from collections.abc import Iterable
from pathlib import Path

ERROR_PREFIX = "b2t error: "
REMEDIES = dict.fromkeys(
    (errno.ENOSPC, errno.EDQUOT, errno.EFBIG), "Make room, and the same command goes on from here."
) | dict.fromkeys((errno.EACCES, errno.EROFS), "Check its permissions, or work in another folder.")


class B2TError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy."""


def some(names: Iterable[object], limit: int = 8) -> str:
    """List the first few names for a message."""
    quoted = [repr(str(name)) for name in names]
    more = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + more


def first_line(error: BaseException) -> str:
    """The gist of a library's error, for quoting in a one-line message."""
    return (str(error).strip() or type(error).__name__).splitlines()[0]


def one_line(error: B2TError | OSError) -> str:
    """What the user reads. File names may hold line breaks and escape sequences."""
    text = str(error)
    if isinstance(error, OSError) and error.strerror:
        remedy = REMEDIES.get(error.errno or 0, "Check that path.")
        text = f"{error.strerror}: {error.filename or Path.cwd()}. {remedy}"
    return ERROR_PREFIX + "".join(letter if letter.isprintable() else " " for letter in text)
