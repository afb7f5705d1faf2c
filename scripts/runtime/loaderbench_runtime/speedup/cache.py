"""Decoded images in a file in memory, which all of a loader's workers share across epochs.

The file holds the count of used bytes, then a hash table from the digest of an image's file to an
offset, then the pixels. Nothing is ever evicted, since a shuffled epoch favours no image.
"""

import fcntl
import os
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np

from loaderbench_runtime.images.transforms import Box, Size
from loaderbench_runtime.images.views import Source
from loaderbench_runtime.memory_files import memory_file

_USED, _SLOT = struct.Struct("<Q"), struct.Struct("<24sQ")
_BYTES_PER_SLOT = 2048  # so the table takes under 2% of the bound
_SLOTS_SEARCHED = 16
_threads = threading.Lock()  # a file's lock tells only processes apart
os.register_at_fork(after_in_child=_threads._at_fork_reinit)  # type: ignore[attr-defined]


class Cache:
    def __init__(self, bound: int, file: IO[bytes] | None = None, owner: Any = None) -> None:
        self._bound, self._slots = bound, max(1, bound // _BYTES_PER_SLOT)
        self._start = _USED.size + (self._slots + _SLOTS_SEARCHED) * _SLOT.size
        self._file = file or memory_file(self._start)
        self._descriptor = self._file.fileno()
        self._owner = owner or f"/proc/{os.getpid()}/fd/{self._descriptor}"

    def __del__(self) -> None:
        self._file.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self._bound, self._owner, os.fstat(self._descriptor))

    def find(self, key: bytes, size: Size, channels: int) -> Source | None:
        with self._locked():
            offset = self._slot_for(key)[1]
        return _Kept(self, offset, size, channels) if offset else None

    def has_room_for(self, size: Size, channels: int) -> bool:
        return self._end() + size[0] * size[1] * channels <= self._bound

    def keep(self, key: bytes, pixels: bytes) -> None:
        with suppress(OSError):  # for want of memory, so the image is just not kept
            with self._locked():
                offset, (slot, known) = self._end(), self._slot_for(key)
                if known or slot is None or offset + len(pixels) > self._bound:
                    return
                os.pwrite(self._descriptor, _USED.pack(offset + len(pixels) - self._start), 0)
            if os.pwrite(self._descriptor, pixels, offset) < len(pixels):
                return
            with self._locked():  # only now can others find it
                if (slot := self._slot_for(key)[0]) is not None:
                    os.pwrite(self._descriptor, _SLOT.pack(key, offset), slot)

    def read_into(self, array: Any, offset: int) -> None:
        os.preadv(self._descriptor, [array], offset)

    def _end(self) -> int:
        return self._start + _USED.unpack(os.pread(self._descriptor, _USED.size, 0))[0]

    def _slot_for(self, key: bytes) -> tuple[int | None, int]:
        """The place of the key's slot or of a free one, and the pixels' offset or 0."""
        first = _USED.size + int.from_bytes(key[:8], "little") % self._slots * _SLOT.size
        slots = os.pread(self._descriptor, _SLOTS_SEARCHED * _SLOT.size, first)
        for number, (found, offset) in enumerate(_SLOT.iter_unpack(slots)):
            if not offset or found.startswith(key):
                return first + number * _SLOT.size, offset
        return None, 0

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with _threads:
            fcntl.lockf(self._descriptor, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.lockf(self._descriptor, fcntl.LOCK_UN)


def _reopened(bound: int, owner: str, identity: os.stat_result) -> Cache:
    """The same cache in a spawned worker, or a new one if its owner has gone."""
    with suppress(OSError):
        if os.path.samestat(os.stat(owner), identity):
            return Cache(bound, open(owner, "r+b", buffering=0), owner)
    return Cache(bound)


class _Kept(Source):
    def __init__(self, cache: Cache, offset: int, size: Size, channels: int) -> None:
        super().__init__(size)
        self._cache, self._offset, self._channels = cache, offset, channels

    def _compute(self, box: Box) -> Any:
        left, top, width, height = box
        rows = np.empty((height, self.size[0], self._channels), np.uint8)
        self._cache.read_into(rows, self._offset + top * rows.strides[0])
        return rows[:, left : left + width]
