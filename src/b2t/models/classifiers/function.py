"""A classifier as the user's own Python function."""

import contextlib
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

from b2t.data.decode import decode
from b2t.errors import B2TError, first_line
from b2t.models.engine import Engine
from b2t.models.loading import loading


@contextlib.contextmanager
def imported(name: str, run_in: Path) -> Iterator[Callable[[list[Image.Image]], Any]]:
    """Import `module:function` and work in `run_in`, where its relative paths make sense."""
    module, _, attribute = name.rpartition(":")
    with contextlib.chdir(run_in):
        sys.path.insert(0, str(Path.cwd()))
        if module.endswith(".py"):
            sys.path.insert(0, str(Path(module).absolute().parent))
            module = Path(module).stem
        with loading(name):
            function = getattr(importlib.import_module(module), attribute)
        yield function


def answers(
    function: Callable[[list[Image.Image]], Any], files: Sequence[tuple[str, str]], engine: Engine
) -> list[Any]:
    """Per image, what the function returned: a class name, or a row of scores."""

    def infer(images: list[Image.Image]) -> list[Any]:
        try:
            returned = function(images)
            rows = [row.tolist() if hasattr(row, "tolist") else row for row in returned]
        except Exception as error:
            raise B2TError(
                f"Your function raised {type(error).__name__}: {first_line(error)}"
            ) from error
        if len(rows) != len(images):
            raise B2TError(
                f"Your function returned {len(rows)} answers for {len(images)} images. Return one "
                "each."
            )
        return rows

    batches = engine.map(
        "Predicting",
        files,
        lambda batch: [decode(*file) for file in batch],
        infer,
        16,
        reentrant=False,
    )
    return [row for batch in batches for row in batch]
