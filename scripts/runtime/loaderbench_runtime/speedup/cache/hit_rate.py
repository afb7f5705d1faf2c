"""Counts the calls that the store answered, over all of a loader's workers."""

import os
import struct

from loaderbench_runtime.memory_files import SharedFile

_COUNTS = struct.Struct("<3Q")  # epochs begun, and the hits and calls of the latest


class HitRate:
    def __init__(self) -> None:
        self._file = SharedFile(_COUNTS.size)
        self._hits = self._calls = 0

    def count(self, is_hit: bool) -> None:
        self._hits, self._calls = self._hits + is_hit, self._calls + 1

    def share(self, begins_epoch: bool = False) -> tuple[int, int, int]:
        """Adds this process's counts to the others'. Gives the epoch that was, with its counts."""
        with self._file.locked():
            epoch, hits, calls = _COUNTS.unpack(os.pread(self._file.fileno(), _COUNTS.size, 0))
            counts = epoch, hits + self._hits, calls + self._calls
            self._hits = self._calls = 0
            latest = (epoch + 1, 0, 0) if begins_epoch else counts
            os.pwrite(self._file.fileno(), _COUNTS.pack(*latest), 0)
        return counts
