"""The one exception that users see."""

from collections.abc import Iterable

ERROR_PREFIX = "b2t error: "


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
