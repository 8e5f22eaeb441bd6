"""Running the packaged workflow."""

import errno
import fcntl
import os
import signal
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NoReturn, TextIO

from b2t.errors import ERROR_PREFIX, B2TError
from b2t.locations import WORKFLOW
from b2t.progress import TERMINAL_VARIABLE

LOG = Path("logs/snakemake.log")
# b2t's own lock stands in for Snakemake's, which outlives a killed run.
OPTIONS = ("--snakefile", str(WORKFLOW / "Snakefile"), "--nolock")


def run(arguments: Sequence[str]) -> NoReturn:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    parser.add_argument("--dry-run", "--dryrun", "-n", "--help", "-h", action="store_true")
    known, _ = parser.parse_known_args(arguments)
    with nullcontext() if known.dry_run else exclusive(known.directory):
        os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *OPTIONS, *arguments])


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Unlike Snakemake's own lock, this one ends with the process, however it ends."""
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    with (folder / ".snakemake" / "b2t.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise B2TError(
                f"Another b2t is running in {folder.absolute()}. Wait for it, or choose another "
                "folder."
            ) from None
        os.set_inheritable(lock.fileno(), True)  # `b2t run` becomes Snakemake.
        try:
            yield
        except OSError as error:
            error.filename = error.filename or str(folder)  # A failed write names no file.
            raise


def run_quietly(folder: Path, targets: Sequence[str]) -> None:
    """Show progress bars and our own errors; Snakemake's narration goes to a log."""
    log = folder / LOG
    log.parent.mkdir(exist_ok=True)
    failure = f"The workflow failed. {log} has the details."
    terminal = {TERMINAL_VARIABLE: "1"} if sys.stderr.isatty() else {}
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    command = [
        sys.executable,
        "-P",  # A file of the user's in the folder must not pass for a library.
        "-m",
        "b2t.cli.tethered",
        *OPTIONS,
        *targets,
        # One more than a model job takes, so that the short jobs need not wait for it.
        f"--cores={cores + 1}",
        f"--max-threads={cores}",
        "--workflow-profile",
        str(WORKFLOW / "profiles" / "default"),
    ]
    with (
        log.open("w", encoding="utf-8") as record,
        subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | terminal,
            process_group=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process,
    ):
        try:
            failure = _relay(process.stdout or (), record) or failure
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGINT)  # Jobs then store what they have.
            _relay(process.stdout or (), record)
            raise
        process.wait()
    if process.returncode:
        raise B2TError(failure)


def _relay(lines: Iterable[str], record: TextIO) -> str | None:
    """Returns the error that a job reported."""
    failure = None
    for line in lines:  # Text mode also ends a line at a bar's carriage return.
        if line.startswith(ERROR_PREFIX):
            failure = line.removeprefix(ERROR_PREFIX).strip()
        elif os.strerror(errno.ENOSPC) in line and not failure:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        elif "%|" in line:
            ending = "\r" if sys.stderr.isatty() and "100%|" not in line else "\n"
            print(line.rstrip(), end=ending, file=sys.stderr, flush=True)
            continue
        record.write(line)
    return failure
