"""Decoded images in a file in memory, which all of a loader's workers share across epochs.

The file holds the count of used bytes, then a hash table from the digest of an image's file to an
offset, then the pixels. Nothing is ever evicted, since a shuffled epoch favours no image.
"""

import os
import struct
from contextlib import suppress
from typing import Any

from loaderbench_runtime.memory_files import SharedFile

_USED, _SLOT = struct.Struct("<Q"), struct.Struct("<24sQ")
_BYTES_PER_SLOT = 2048  # so the table takes under 2% of the bound
_SLOTS_SEARCHED = 16


class Cache:
    def __init__(self, bound: int) -> None:
        self._bound, self._slots = bound, max(1, bound // _BYTES_PER_SLOT)
        self._start = _USED.size + (self._slots + _SLOTS_SEARCHED) * _SLOT.size
        self._file = SharedFile(self._start)

    def find(self, key: bytes) -> int:
        """The offset of what was kept under the key, or 0."""
        with self._file.locked():
            return self._slot_for(key)[1]

    def has_room_for(self, size: int) -> bool:
        return self._end() + size <= self._bound

    def keep(self, key: bytes, pixels: bytes) -> None:
        descriptor = self._file.fileno()
        with suppress(OSError):  # for want of memory, so the image is just not kept
            with self._file.locked():
                offset, (slot, known) = self._end(), self._slot_for(key)
                if known or slot is None or offset + len(pixels) > self._bound:
                    return
                os.pwrite(descriptor, _USED.pack(offset + len(pixels) - self._start), 0)
            if os.pwrite(descriptor, pixels, offset) < len(pixels):
                return
            with self._file.locked():  # only now can others find it
                if (slot := self._slot_for(key)[0]) is not None:
                    os.pwrite(descriptor, _SLOT.pack(key, offset), slot)

    def read_into(self, array: Any, offset: int) -> None:
        os.preadv(self._file.fileno(), [array], offset)

    def _end(self) -> int:
        return self._start + _USED.unpack(os.pread(self._file.fileno(), _USED.size, 0))[0]

    def _slot_for(self, key: bytes) -> tuple[int | None, int]:
        """The place of the key's slot or of a free one, and the pixels' offset or 0."""
        first = _USED.size + int.from_bytes(key[:8], "little") % self._slots * _SLOT.size
        slots = os.pread(self._file.fileno(), _SLOTS_SEARCHED * _SLOT.size, first)
        for number, (found, offset) in enumerate(_SLOT.iter_unpack(slots)):
            if not offset or found.startswith(key):
                return first + number * _SLOT.size, offset
        return None, 0
