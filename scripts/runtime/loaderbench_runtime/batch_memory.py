"""Shared memory for a worker's batches, which is used again once nobody holds the batch.

New shared pages would cost a tenth of a JPEG's decoding, and more than all the work on tokens.
A batch leaves its worker as an open file. That file is locked, and the kernel keeps the lock until
the last tensor on it is gone, in whichever process. So a batch that is kept is never written over.
"""

import fcntl
import math
import mmap
import multiprocessing
import os
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from loaderbench_runtime.memory_files import memory_file

_MOST_BLOCKS = 16  # of a worker. Older ones are left to those who hold them


class _Block:
    def __init__(self, size: int) -> None:
        self._file = memory_file(size)
        self.bytes = np.frombuffer(mmap.mmap(self._file.fileno(), size), np.uint8)

    def __del__(self) -> None:
        self._file.close()

    def lend(self, size: int) -> Any:
        """A storage on its start, or None if it is too small or still lent."""
        if size > len(self.bytes):
            return None
        with open(f"/proc/self/fd/{self._file.fileno()}", "r+b", buffering=0) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return None
            return torch.UntypedStorage._new_shared_fd_cpu(file.fileno(), size)


@cache
def _blocks(_pid: int) -> deque[_Block]:
    return deque(maxlen=_MOST_BLOCKS)


def empty_batch(shape: Sequence[int], dtype: Any) -> tuple[Any, torch.Tensor]:
    """An array to fill, and the tensor to hand over. Both show the same memory."""
    kind = torch.from_numpy(np.empty(0, dtype)).dtype
    if not multiprocessing.current_process().daemon:
        return (tensor := torch.empty(shape, dtype=kind)).numpy(), tensor
    size, blocks = math.prod(shape) * np.dtype(dtype).itemsize, _blocks(os.getpid())
    for block in tuple(blocks):
        if (storage := block.lend(size)) is not None:
            break
    else:
        storage = (block := _Block(size)).lend(size)
        blocks.append(block)
    # The block's own mapping has its pages already, where the storage's would fault on each.
    array = block.bytes[:size].view(dtype).reshape(shape)
    return array, torch.empty(0, dtype=kind).set_(storage, 0, shape)
