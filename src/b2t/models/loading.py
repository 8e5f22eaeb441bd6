"""Loading weights so that a failure is an error and never a random network."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from b2t.errors import B2TError, some


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Libraries raise all kinds of errors for a bad checkpoint; users get one line."""
    try:
        yield
    except B2TError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300] or type(error).__name__
        raise B2TError(
            f"Cannot load the model {name!r}: {reason.rstrip('.')}. Check its name and files."
        ) from error


@contextmanager
def no_random_weights() -> Iterator[None]:
    """A diffusers pipeline fills in weights that its files lack, and says so only in the log."""
    warnings = BufferingHandler(capacity=10_000)
    loggers = [logging.getLogger(library) for library in ("diffusers", "transformers")]
    for logger in loggers:
        logger.setLevel(logging.WARNING)
        logger.handlers = [warnings]
    yield
    if any("newly initialized" in record.getMessage() for record in warnings.buffer):
        raise ValueError("the checkpoint of one of its parts lacks weights")


def from_pretrained(auto_class: Any, folder: Path, **options: Any) -> Any:
    """transformers fills weights that a checkpoint lacks at random, and only warns."""
    import transformers

    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    model, report = auto_class.from_pretrained(
        folder, output_loading_info=True, trust_remote_code=False, **options
    )
    if missing := sorted(report["missing_keys"]):
        raise ValueError(f"its checkpoint has no weights for {some(missing, 3)}")
    return model.eval()
