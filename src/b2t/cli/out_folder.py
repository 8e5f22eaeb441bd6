"""The folder of an audit: its config, its results, and what else a user keeps there."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from b2t import artifacts
from b2t.cli.launch import LOG, run_quietly
from b2t.config_files import load_settings, read_layer, rewritten
from b2t.data.text import read_text
from b2t.errors import B2TError
from b2t.locations import DEFAULTS, LOCAL_CONFIG

RESULTS = Path("results/audit")
# Covers what the workflow writes there, and so would replace.
OUTPUTS = (
    "*.parquet",
    "*/*.parquet",
    "*.csv",
    "*/*.safetensors",
    "report.html",
    "summary.txt",
)
HEADER = (
    "# Written by b2t. Values that you add here are kept; `b2t run` in this folder applies them.\n"
)


def saved_config(folder: Path, section: str) -> dict[str, Any]:
    """What an earlier audit left. Both kinds write to the same place, so they cannot mix."""
    config = read_layer(folder / LOCAL_CONFIG)
    for other, kind in (("datasets", "a classifier"), ("prompt_sets", "a text-to-image model")):
        if other != section and "audit" in config.get(other, {}):
            raise B2TError(f"{folder} holds the audit of {kind}. Choose another --out.")
    if "audit" not in config.get(section, {}) and not (folder / "logs" / "audit").is_dir():
        _refuse_others_files(folder)
    return config


def _refuse_others_files(folder: Path) -> None:
    for pattern in (LOG, *(RESULTS / name for name in OUTPUTS)):
        if found := next(folder.glob(str(pattern)), None):
            raise B2TError(f"{found} is not b2t's, and could be replaced. Choose another --out.")


def build(folder: Path, config: Mapping[str, Any], targets: Sequence[str]) -> None:
    """Save `config` in `folder` and build the targets there. A failure restores the old config."""
    load_settings(DEFAULTS, config)
    path = folder / LOCAL_CONFIG
    previous = read_text(path) if path.exists() else HEADER
    (folder / "logs" / "audit").mkdir(parents=True, exist_ok=True)
    artifacts.write_text(rewritten(previous, config), path)
    try:
        run_quietly(folder, targets)
    except B2TError:
        artifacts.write_text(previous, path)
        raise


def print_summary(folder: Path, **files: Path) -> None:
    print((folder / RESULTS / "summary.txt").read_text("utf-8"))
    for name, path in {**files, "report": RESULTS / "report.html"}.items():
        print(f"{name.capitalize()}: {folder / path}")
