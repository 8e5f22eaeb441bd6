"""What the commands do alike with their options."""

import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from b2t.errors import B2TError


def absolute_if_there(name: str | None) -> str | None:
    """The workflow runs in another folder. Names that are no paths stay as they are."""
    return str(Path(name).absolute()) if name and os.path.exists(name) else name  # noqa: PTH110


def refuse_options(arguments: Namespace, names: Iterable[str], goes_with: str) -> None:
    if given := [name for name in names if getattr(arguments, name)]:
        raise B2TError(f"--{given[0].replace('_', '-')} goes with {goes_with}.")
