"""Training state on disk, so that a killed run goes on where it was."""

import time
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from b2t.artifacts import atomic
from b2t.store import set_aside


class Checkpoint:
    """`parts` have a `state_dict`; the caller's own `state` is stored beside them."""

    def __init__(self, path: Path, parts: Mapping[str, Any], save_seconds: float) -> None:
        self.path, self.parts, self.save_seconds = path, parts, save_seconds
        self.saved_at = time.monotonic()

    def restore(self, device: torch.device | None = None) -> dict[str, Any]:
        """The saved `state`, which is empty on a first run and after damage."""
        if not self.path.exists():
            return {}
        try:
            # torch writes a zip file, but does not look at its checksums.
            with zipfile.ZipFile(self.path) as archive:
                intact = archive.testzip() is None
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            intact = False
        if not intact:
            set_aside(self.path)
            return {}
        saved = torch.load(self.path, map_location=device, weights_only=True)
        for name, part in self.parts.items():
            part.load_state_dict(saved[name])
        return saved["state"]

    def save(self, state: Mapping[str, Any], last: bool) -> None:
        """Does nothing until `save_seconds` have passed, unless this is the `last` step."""
        if last or time.monotonic() - self.saved_at >= self.save_seconds:
            parts = {name: part.state_dict() for name, part in self.parts.items()}
            with atomic(self.path) as temporary, temporary.open("wb") as file:
                torch.save({"state": state} | parts, file)
            self.saved_at = time.monotonic()
