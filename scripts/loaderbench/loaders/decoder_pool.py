"""The tuned decoder in processes that fill one batch together, from JPEGs in one file.

Threads would not scale, since Python holds the GIL for a part of every sample.
"""

import math
import mmap
import threading
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from loaderbench.loaders.forked_pool import FORKS, forked_pool, inherited
from loaderbench_runtime.images.tuned import Tuned


class _Shared(NamedTuple):
    tuned: Tuned
    file: Any
    ring: Any
    taken: Any  # how many of the batch's samples the workers have begun


class DecoderPool:
    def __init__(self, tuned: Tuned, path: str, ring_shape: tuple[int, ...], workers: int) -> None:
        """The ring is slots x batch size x H x W x 3. A batch lasts until its slot's next turn."""
        ring = np.ndarray(ring_shape, np.uint8, mmap.mmap(-1, math.prod(ring_shape)))
        file = np.asarray(np.memmap(path, mode="r"))
        self._shared = _Shared(tuned, file, ring, FORKS.Value("i"))
        self._slots, self._workers = cycle(range(len(ring))), workers
        self._one_batch = threading.Lock()
        self._pool = forked_pool(self, self._shared, workers)

    def decode(self, spans: Any) -> Any:
        """Decodes a batch, given each sample's offset and length."""
        with self._one_batch:
            slot, self._shared.taken.value = next(self._slots), 0
            list(self._pool.map(_fill, [slot] * self._workers, [spans.tolist()] * self._workers))
        return self._shared.ring[slot, : len(spans)]


def _fill(slot: int, spans: list[list[int]]) -> None:
    """Decodes the next free sample until none is left, so that all workers end together."""
    tuned, file, ring, taken = inherited()
    while True:
        with taken.get_lock():
            number, taken.value = taken.value, taken.value + 1
        if number >= len(spans):
            return
        offset, length = spans[number]
        ring[slot, number] = tuned.from_bytes(file[offset : offset + length])[0]
