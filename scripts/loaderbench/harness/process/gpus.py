"""The machine's NVIDIA GPUs, through NVML."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import pynvml

from loaderbench.model.protocol import GPU_BUSY, GPU_MEMORY, Counters

SAMPLE_INTERVAL_S = 0.1


@cache
def _handles() -> list[Any]:
    handles = []
    with suppress(pynvml.NVMLError):  # no driver
        pynvml.nvmlInit()
        for number in range(pynvml.nvmlDeviceGetCount()):
            with suppress(pynvml.NVMLError):  # it is another job's, or it is lost
                handle = pynvml.nvmlDeviceGetHandleByIndex(number)
                pynvml.nvmlDeviceGetName(handle), pynvml.nvmlDeviceGetUUID(handle)
                handles.append(handle)
    return handles


def gpu_names() -> list[str]:
    return [pynvml.nvmlDeviceGetName(handle) for handle in _handles()]


def has_gpu() -> bool:
    """Whether the machine has an NVIDIA GPU, even one whose driver is broken."""
    return bool(_handles()) or any(Path("/dev").glob("nvidia[0-9]*"))


def _memory(handle: Any) -> int:
    with suppress(pynvml.NVMLError):
        return int(pynvml.nvmlDeviceGetMemoryInfo(handle).used)
    return 0


@contextmanager
def gpu_meter() -> Iterator[Callable[[], Counters]]:
    """Counts the seconds in which each GPU ran a kernel, and the largest growth of its memory.

    A GPU that does not tell has no counter.
    """
    handles = {GPU_BUSY + pynvml.nvmlDeviceGetUUID(handle): handle for handle in _handles()}
    busy: Counters = {}
    stop, idle = threading.Event(), {name: _memory(handle) for name, handle in handles.items()}

    def sample() -> None:
        before = time.monotonic()
        while handles and not stop.wait(SAMPLE_INTERVAL_S):
            now = time.monotonic()
            for name, handle in handles.items():
                busy[GPU_MEMORY] = max(busy.get(GPU_MEMORY, 0), _memory(handle) - idle[name])
                with suppress(pynvml.NVMLError):
                    share = pynvml.nvmlDeviceGetUtilizationRates(handle).gpu / 100
                    busy[name] = busy.get(name, 0) + share * (now - before)
            before = now

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield busy.copy
    finally:
        stop.set()
