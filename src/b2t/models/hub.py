"""Pinning a model name to a revision, and fetching that revision's files."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

from b2t import artifacts
from b2t.data.files import walk
from b2t.errors import REMEDIES, B2TError, first_line
from b2t.models.loading import loading
from b2t.progress import Bar
from b2t.store import Shelf, digest, file_digest, file_state


@dataclass(frozen=True)
class Pinned:
    """A hub repository at one commit, or a local file or folder with one content."""

    name: str
    revision: str
    local: bool

    @property
    def identity(self) -> dict[str, str]:
        """What the store keys on. A local model stays the same wherever it is moved."""
        return {"model": "local" if self.local else self.name, "revision": self.revision}

    def folder(self, *patterns: str) -> Path:
        """The model's folder, holding at least the files that match."""
        if self.local:
            return Path(self.name)
        return _snapshot(self.name, self.revision, list(patterns))

    def library(self) -> str:
        """Which library the model is for, by its config files."""
        folder = self.folder("*config.json")
        if (folder / "open_clip_config.json").exists():
            return "open_clip"
        if not (folder / "config.json").exists():
            raise B2TError(
                f"{self.name} is no timm, transformers or open_clip model: it has no config.json. "
                "For bare weights, name the architecture as the model and the file as its weights."
            )
        return "timm" if "architecture" in _read_json(folder / "config.json") else "transformers"

    def pipeline_class(self) -> str | None:
        """That of a diffusers pipeline; None for any other model."""
        index = self.folder("model_index.json") / "model_index.json"
        return str(_read_json(index).get("_class_name")) if index.is_file() else None

    def weights_folder(self) -> Path:
        """The folder with configs and one copy of the weights, as safetensors if there are any."""
        stem = "open_clip_model" if self.library() == "open_clip" else "model"
        folder = self.folder("*.json", "*.txt", "*.jinja", "*.model", f"{stem}*.safetensors")
        if not any(folder.glob(f"{stem}*.safetensors")):
            self.folder(f"{stem.replace('model', 'pytorch_model')}*.bin")
        return folder


def _read_json(path: Path) -> dict[str, Any]:
    with loading(str(path.parent)):
        return dict(json.loads(path.read_bytes()))


def pin(name: str, store: Path) -> Pinned:
    """Resolve `owner/repo`, `owner/repo@revision` or a path. The hub is asked only once."""
    path = Path(name)
    if path.exists():
        files = [path] if path.is_file() else [Path(file) for file in walk(path)]
        # Through the store, or every job would read gigabytes just to name them.
        hashes = Shelf(store, "model_files", {}).fetch(
            [file_state(str(file.absolute())) for file in files],
            lambda positions: (pl.Series([file_digest(files[position])]) for position in positions),
        )
        content = [
            (str(file.relative_to(path)), sha256)
            for file, sha256 in zip(files, hashes, strict=True)
        ]
        return Pinned(name, digest(content), local=True)
    repository, _, revision = name.partition("@")
    record = store / "revisions" / quote(name, safe="")
    if not (record.exists() and record.stat().st_size):
        # Unlike model_info, a snapshot also comes from the hub's local cache when offline.
        artifacts.write_text(_snapshot(repository, revision or None, ["*config.json"]).name, record)
    return Pinned(repository, record.read_text(), local=False)


def _snapshot(repository: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(
            snapshot_download(
                repository, revision=revision, allow_patterns=patterns, tqdm_class=Bar
            )
        )
    except Exception as error:
        raise B2TError(f"Cannot get the model {repository!r}: {_diagnosis(error)}") from error


def _diagnosis(error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "it is gated. Accept its terms on the hub, then run `hf auth login`."
    if isinstance(
        error,
        errors.RepositoryNotFoundError | errors.RevisionNotFoundError | errors.HFValidationError,
    ):
        return (
            "no folder and no public model on the hub has that name. Check it, or run `hf auth "
            "login` if it is private."
        )
    if isinstance(error, OSError) and error.errno in REMEDIES:
        return f"{error.strerror}. {REMEDIES[error.errno]}"
    return (
        f"the hub did not deliver it ({first_line(error)[:120]}). Check your network and the "
        "name, or give the path of a local copy."
    )
