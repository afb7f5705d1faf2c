"""Makes a DataLoader's worker use its memory again, whatever its collate function is."""

import ctypes
import gc
import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from torch.utils.data import _utils, get_worker_info

from loaderbench_runtime.batch_memory import empty_batch
from loaderbench_runtime.speedup.self_check import Shortcut

BATCH_MEMORY = Shortcut("reusing the memory of batches", is_announced=False, first_calls=1)
_SMALLEST_BATCH_BYTES = 2**20
_NUMPY_TYPES = {torch.uint8: "uint8", torch.float16: "float16", torch.float32: "float32"}
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from malloc.h


def is_worker_process() -> bool:
    return get_worker_info() is not None and multiprocessing.current_process().daemon


def reuse_memory() -> None:
    """Changes the whole process, so it is only for a worker."""
    try:
        if _collators()[torch.Tensor] is _utils.collate.collate_tensor_fn:
            _collators()[torch.Tensor] = _collated
    except (AttributeError, KeyError) as error:
        BATCH_MEMORY.turn_off(f"this torch lacks a name that it needs ({error})")
    gc.freeze()  # or a collection would visit, and so copy, every object that the fork inherited
    # Otherwise glibc returns a batch's samples to the system, and faults each page in again.
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_TRIM_THRESHOLD, 256 * 2**20)


@contextmanager
def without_batch_memory() -> Iterator[None]:
    """Collates as torch does for a while, to compare with."""
    if not BATCH_MEMORY.is_on or _collators()[torch.Tensor] is not _collated:
        yield
        return
    _collators()[torch.Tensor] = _utils.collate.collate_tensor_fn
    try:
        yield
    finally:
        _collators()[torch.Tensor] = _collated


def _collators() -> dict[Any, Any]:
    return _utils.collate.default_collate_fn_map


def _collated(samples: Any, **options: Any) -> Any:
    library = _utils.collate.collate_tensor_fn
    return BATCH_MEMORY.compute("collate", stacked_for_sending, library, (samples,), options)


def stacked_for_sending(samples: Any, **_options: Any) -> Any:
    first = samples[0]
    if (
        any(type(each) is not torch.Tensor or each.dtype != first.dtype for each in samples)
        or first.dtype not in _NUMPY_TYPES
        or first.layout != torch.strided
        or first.is_nested
        or not first.is_cpu
        or len(samples) * first.numel() * first.element_size() < _SMALLEST_BATCH_BYTES
    ):
        return NotImplemented
    array, batch = empty_batch((len(samples), *first.shape), _NUMPY_TYPES[first.dtype])
    torch.stack(samples, out=torch.from_numpy(array))
    return batch
