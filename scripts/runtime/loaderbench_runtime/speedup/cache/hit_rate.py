"""Counts the calls that the store answered, over all of a loader's workers."""

import os
import struct
from contextlib import suppress

from loaderbench_runtime.memory_files import SharedFile
from loaderbench_runtime.speedup.cache.store import Store
from loaderbench_runtime.speedup.messages import say

_COUNTS = struct.Struct("<3Q")  # epochs begun, and the hits and calls of the latest


class HitRate:
    def __init__(self, store: Store) -> None:
        self._store, self._file = store, SharedFile(_COUNTS.size)
        self._hits = self._calls = 0

    def count(self, is_hit: bool) -> None:
        self._hits, self._calls = self._hits + is_hit, self._calls + 1

    def begin_epoch(self) -> None:
        """Says how the cache did in the epoch before, if that was the second."""
        epoch, hits, calls = self.share(begins_epoch=True)
        if epoch == 2 and self._store:
            rate = f"answered {hits:,} of {calls:,} calls ({hits / max(1, calls):.0%})"
            did = rate if calls else "met no call that it knows"
            with suppress(OSError):
                size = f"{self._store.used_bytes() / 1e9:.2g} of {self._store.bound / 1e9:.4g} GB"
                say(f"in the second epoch, the cache {did}. It holds {size}.")

    def share(self, begins_epoch: bool = False) -> tuple[int, int, int]:
        """Adds this process's counts to the others'. Gives the epoch that was, with its counts."""
        with self._file.locked():
            epoch, hits, calls = _COUNTS.unpack(os.pread(self._file.fileno(), _COUNTS.size, 0))
            counts = epoch, hits + self._hits, calls + self._calls
            self._hits = self._calls = 0
            latest = (epoch + 1, 0, 0) if begins_epoch else counts
            os.pwrite(self._file.fileno(), _COUNTS.pack(*latest), 0)
        return counts
