"""Makes a DataLoader's worker use its memory again, whatever its collate function is."""

import ctypes
import multiprocessing
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import torch
from torch.utils.data import get_worker_info
from torch.utils.data._utils.collate import collate_tensor_fn, default_collate_fn_map

from loaderbench_runtime.batch_memory import empty_batch

_SMALLEST_BATCH_BYTES = 2**20
_NUMPY_TYPES = {torch.uint8: "uint8", torch.float16: "float16", torch.float32: "float32"}
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h


def is_worker_process() -> bool:
    return get_worker_info() is not None and multiprocessing.current_process().daemon


def reuse_memory_in_worker() -> None:
    """Does nothing outside a worker, whose process belongs to its loader alone."""
    if is_worker_process():
        _set_up(os.getpid())


@contextmanager
def without_batch_memory() -> Iterator[None]:
    """Collates as torch does for a while, to compare with."""
    used = default_collate_fn_map[torch.Tensor]
    default_collate_fn_map[torch.Tensor] = collate_tensor_fn if used is _stacked else used
    try:
        yield
    finally:
        default_collate_fn_map[torch.Tensor] = used


@cache
def _set_up(_pid: int) -> None:
    if default_collate_fn_map[torch.Tensor] is collate_tensor_fn:
        default_collate_fn_map[torch.Tensor] = _stacked
    # Otherwise glibc returns a batch's samples to the system, and faults each page in again.
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_TRIM_THRESHOLD, 256 * 2**20)


def _stacked(samples: Any, **options: Any) -> Any:
    first = samples[0]
    if (
        first.dtype not in _NUMPY_TYPES
        or first.layout != torch.strided
        or first.is_nested
        or not first.is_cpu
        or len(samples) * first.numel() * first.element_size() < _SMALLEST_BATCH_BYTES
    ):
        return collate_tensor_fn(samples, **options)
    array, batch = empty_batch((len(samples), *first.shape), _NUMPY_TYPES[first.dtype])
    torch.stack(samples, out=torch.from_numpy(array))
    return batch
