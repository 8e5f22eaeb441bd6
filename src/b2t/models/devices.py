"""Which device a network runs on, and the precision that is fast there."""

import os
import tempfile
import time
from functools import cache
from pathlib import Path

import torch
from filelock import BaseFileLock, FileLock, Timeout

from b2t.errors import B2TError
from b2t.locations import JOB_VARIABLE


def choose_device(name: str) -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    device = (accelerator or torch.device("cpu")) if name == "auto" else torch.device(name)
    found = device.type == "cpu" or (accelerator is not None and accelerator.type == device.type)
    if not found or (device.index or 0) >= max(torch.cuda.device_count(), 1):
        raise B2TError(f"runtime.device is {name}, but torch finds no such device. Set it to auto.")
    # A notebook claims nothing: it would keep its GPU from every job until it was closed.
    if device.type == "cuda" and JOB_VARIABLE in os.environ:
        numbers = range(torch.cuda.device_count()) if device.index is None else [device.index]
        identities = tuple(str(torch.cuda.get_device_properties(n).uuid) for n in numbers)
        return torch.device("cuda", numbers[claim(identities)[0]])
    return device


@cache
def claim(identities: tuple[str, ...]) -> tuple[int, BaseFileLock]:
    """Wait for a GPU that no other job of this user holds. It is held until the process ends."""
    folder = Path(tempfile.gettempdir())
    while True:
        for number, identity in enumerate(identities):
            lock = FileLock(folder / f"b2t-{os.getuid()}-{identity}.lock", thread_local=False)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                continue
            return number, lock
        time.sleep(0.5)


def fast_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
        return torch.bfloat16 if native else torch.float16
    if device.type == "cpu":
        # Without these instructions bfloat16 is emulated, and slower than float32.
        features = torch.cpu.get_capabilities()
        if features.get("avx512_bf16") or features.get("amx_bf16"):
            return torch.bfloat16
    return torch.float32
