"""Stopwatches."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
import torch

B2T = Path(sys.executable).with_name("b2t")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def run_b2t(*arguments: object, cwd: Path) -> tuple[float, float]:
    """The command's seconds, and the peak memory of all its processes together in GB."""
    start, peak = time.perf_counter(), 0
    with (cwd / "benchmark.log").open("w") as log:
        process = psutil.Popen(
            [B2T, *map(str, arguments)], cwd=cwd, stdout=log, stderr=subprocess.STDOUT
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak,
                    sum(
                        each.memory_info().rss
                        for each in [process, *process.children(recursive=True)]
                    ),
                )
            time.sleep(0.1)
    if process.returncode:
        sys.exit((cwd / "benchmark.log").read_text())
    return time.perf_counter() - start, peak / 1e9
