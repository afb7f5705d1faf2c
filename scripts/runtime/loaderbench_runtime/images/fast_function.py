"""A transform of Pillow's images in a tuned recipe: the stock work, with `faster`'s shortcuts."""

import os
import threading
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from loaderbench_runtime.images.shortcuts.check import check
from loaderbench_runtime.images.shortcuts.opencv import opencv, use_one_thread
from loaderbench_runtime.images.shortcuts.patching import Shortcuts
from loaderbench_runtime.images.shortcuts.table import NAMES, PATCHES
from loaderbench_runtime.processing import SampleWork
from loaderbench_runtime.worker_memory import is_worker_process, reuse_memory_in_worker

_checking = threading.Lock()
os.register_at_fork(after_in_child=_checking._at_fork_reinit)  # type: ignore[attr-defined]


class FastFunction:
    def __init__(self, stock: SampleWork) -> None:
        self._stock, self._shortcuts, self._is_checked = stock, Shortcuts([], []), False
        opencv()  # before the workers are forked

    def check_on(self, stored: Sequence[tuple[bytes, Any]]) -> None:
        """Admits the shortcuts that pass on these samples. Only the first call does anything."""

        def sampling(shortcuts: Shortcuts) -> Iterator[Any]:
            for encoded, target in cycle(stored):
                with shortcuts:
                    made = self._stock.from_bytes(encoded, target)
                yield made

        with _checking:
            if self._is_checked:
                return
            self._shortcuts = check(Shortcuts(NAMES, PATCHES), NAMES, sampling).shortcuts
            self._is_checked = True
        reuse_memory_in_worker()
        if is_worker_process():
            use_one_thread(os.getpid())

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        with self._shortcuts:
            return self._stock.from_bytes(encoded, target)
