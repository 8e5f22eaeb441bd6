"""Device, precision and batching: how a network is run, never what it computes."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import torch
from torch import nn

from b2t.config import Runtime
from b2t.errors import B2TError
from b2t.models.devices import choose_device, fast_dtype
from b2t.models.kernels import fold_batch_norms, pack_for_cpu
from b2t.progress import Bar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_CPU_STREAMS = 4  # Each holds a batch's activations, and more would queue for Python's lock.
GPU_BATCH_FACTOR = 8


class Engine:
    def __init__(self, runtime: Runtime, threads: int, exact: bool = False) -> None:
        """With `exact`, precision stays float32 whatever the settings say."""
        self.device = choose_device(runtime.device)
        precision = "float32" if exact else runtime.precision
        self.dtype = fast_dtype(self.device) if precision == "auto" else getattr(torch, precision)
        self.threads, self.exact = threads, exact

    @property
    def precision(self) -> str:
        return str(self.dtype).removeprefix("torch.")

    @property
    def packs(self) -> bool:
        """Whether the rewrites for oneDNN apply. They were measured in bfloat16 on x86."""
        return self.device.type == "cpu" and self.dtype == fast_dtype(self.device) == torch.bfloat16

    def place(self, network: nn.Module) -> nn.Module:
        """Ready an image network for inference here. This changes it for good."""
        network = fold_batch_norms(network).eval().to(self.device, self.dtype)
        network = network.to(memory_format=torch.channels_last)
        if self.packs:
            pack_for_cpu(network)
        return network

    def pixels(self, batch: torch.Tensor) -> torch.Tensor:
        return batch.to(self.device, self.dtype, memory_format=torch.channels_last)

    def autocast(self) -> AbstractContextManager[Any]:
        """Reduced precision for matrix products alone."""
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def map(
        self,
        title: str,
        items: Sequence[Item],
        prepare: Callable[[Sequence[Item]], Any],
        infer: Callable[[Any], Result],
        batch_size: int,
        reentrant: bool = True,
    ) -> Iterator[Result]:
        """Run `infer(prepare(batch))` over all batches, in order, decoding while inferring.

        On a CPU, whole batches side by side keep the cores busier than one batch split among
        them. On a GPU, or if `infer` is not `reentrant`, the streams take turns to infer.
        A batch that runs out of memory is halved, and so are all later ones.
        """
        on_cpu = self.device.type == "cpu"
        if not items:
            return
        size = (
            min(batch_size, -(-len(items) // min(self.threads, MAX_CPU_STREAMS)))
            if on_cpu
            else batch_size * GPU_BATCH_FACTOR
        )
        starts = range(0, len(items), size)
        side_by_side = on_cpu and reentrant
        streams = (
            min(self.threads, MAX_CPU_STREAMS, len(starts))
            if side_by_side
            else max(2, self.threads)
        )
        torch.set_num_threads(self.threads // streams if side_by_side else self.threads)
        turn = nullcontext() if side_by_side else threading.Lock()

        fits = size

        def attempt(batch: Sequence[Item]) -> list[Result]:
            nonlocal fits
            if len(batch) <= fits:
                prepared = prepare(batch)
                try:
                    with turn, torch.inference_mode():
                        return [infer(prepared)]
                except RuntimeError as error:
                    if not re.search("out of memory|can't allocate memory", str(error)):
                        raise
                if len(batch) == 1:
                    raise B2TError(
                        f"{title}: one input does not fit into the memory of {self.device}. "
                        "Choose a smaller model, or another runtime.device."
                    )
                fits = min(fits, (len(batch) + 1) // 2)
            half = (len(batch) + 1) // 2
            return attempt(batch[:half]) + attempt(batch[half:])

        def run(start: int) -> list[Result]:
            return attempt(items[start : start + size])

        pool = ThreadPoolExecutor(streams)
        running: deque[Future[list[Result]]] = deque()
        try:
            with Bar(desc=title, total=len(items)) as bar:
                running.extend(pool.submit(run, start) for start in starts[: 2 * streams])
                for start in starts:
                    results = running.popleft().result()
                    if (ahead := start + 2 * streams * size) < len(items):
                        running.append(pool.submit(run, ahead))
                    bar.update(min(size, len(items) - start))
                    yield from results
        finally:
            pool.shutdown(cancel_futures=True)
