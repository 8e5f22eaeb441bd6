"""Running the packaged workflow."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import yaml
from filelock import FileLock, Timeout

from b2t import artifacts
from b2t.config import load_settings
from b2t.errors import ERROR_PREFIX, B2TError
from b2t.locations import DEFAULTS, LOCAL_CONFIG, WORKFLOW
from b2t.progress import TERMINAL_VARIABLE

SNAKEMAKE = (sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile"))
HEADER = (
    "# Written by b2t. Values that you add here are kept; `b2t run` in this folder applies them.\n"
)


def run(arguments: Sequence[str]) -> NoReturn:
    os.execv(sys.executable, [*SNAKEMAKE, *arguments])


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Unlike Snakemake's own lock, this one ends with the process, however it ends."""
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".snakemake" / "b2t.lock", timeout=0):
            yield
    except Timeout:
        raise B2TError(
            f"Another b2t is running in {folder}. Wait for it, or choose another folder."
        ) from None


def build(folder: Path, config: Mapping[str, Any], targets: Sequence[str]) -> None:
    """Save `config` in `folder` and build the targets there. A failure restores the old config."""
    load_settings(DEFAULTS, config)
    path = folder / LOCAL_CONFIG
    previous = path.read_text("utf-8") if path.exists() else None
    artifacts.write_text(
        HEADER + yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True), path
    )
    try:
        _run_quietly(folder, targets)
    except B2TError:
        if previous is not None:
            artifacts.write_text(previous, path)
        raise


def _run_quietly(folder: Path, targets: Sequence[str]) -> None:
    """Show progress bars and our own errors; Snakemake's narration goes to a log."""
    log = folder / "logs" / "snakemake.log"
    log.parent.mkdir(exist_ok=True)
    failure = f"The workflow failed. {log} has the details."
    terminal = {TERMINAL_VARIABLE: "1"} if sys.stderr.isatty() else {}
    command = [
        *SNAKEMAKE,
        *targets,
        "--nolock",
        "--workflow-profile",
        str(WORKFLOW / "profiles" / "default"),
    ]
    with (
        log.open("w", encoding="utf-8") as record,
        subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | terminal,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process,
    ):
        for line in process.stdout or ():  # Text mode also ends a line at a bar's carriage return.
            if "%|" in line:
                ending = "\r" if terminal and "100%|" not in line else "\n"
                print(line.rstrip(), end=ending, file=sys.stderr, flush=True)
                continue
            record.write(line)
            if line.startswith(ERROR_PREFIX):
                failure = line.removeprefix(ERROR_PREFIX).strip()
    if process.returncode:
        raise B2TError(failure)
