"""Pinning a model name to a revision, and fetching that revision's files."""

import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from b2t import artifacts
from b2t.data.files import walk
from b2t.errors import B2TError, first_line
from b2t.progress import Bar
from b2t.store import digest, file_digest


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
        return (
            "timm"
            if "architecture" in json.loads((folder / "config.json").read_bytes())
            else "transformers"
        )

    def weights_folder(self, stem: str = "model") -> Path:
        """The folder with configs and one copy of the weights, as safetensors if there are any."""
        folder = self.folder("*.json", "*.txt", "*.jinja", "*.model", f"{stem}*.safetensors")
        if not any(folder.glob(f"{stem}*.safetensors")):
            self.folder(f"{stem.replace('model', 'pytorch_model')}*.bin")
        return folder


def pin(name: str, store: Path) -> Pinned:
    """Resolve `owner/repo`, `owner/repo@revision` or a path. The hub is asked only once."""
    path = Path(name)
    if path.exists():
        files = [path] if path.is_file() else [Path(file) for file in walk(path)]
        content = [(str(file.relative_to(path)), file_digest(file)) for file in files]
        return Pinned(name, digest(content), local=True)
    repository, _, revision = name.partition("@")
    record = store / "revisions" / quote(name, safe="")
    if not record.exists():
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
        raise B2TError(
            f"Cannot get the model {repository!r} ({first_line(error)[:160]}). Check its name and "
            "your network, run `hf auth login` if it is gated, or give the path of a local copy."
        ) from error
