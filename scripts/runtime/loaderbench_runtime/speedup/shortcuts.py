"""The shortcuts of one dataset, with their settings and what has been seen of them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from loaderbench_runtime.speedup.cache.calls import CACHING
from loaderbench_runtime.speedup.cache.hit_rate import HitRate
from loaderbench_runtime.speedup.cache.store import Store
from loaderbench_runtime.speedup.messages import Messages
from loaderbench_runtime.speedup.patching import Patch, installed
from loaderbench_runtime.speedup.scope import PIXELS, Scope, entered, thread
from loaderbench_runtime.speedup.self_check import turned_off
from loaderbench_runtime.speedup.worker_memory import is_worker_process, reuse_memory

_TELLING_SAMPLES = 8


class Shortcuts:
    def __init__(
        self, patches: Sequence[Patch], pixels: str = "rounded", store: Store | None = None
    ) -> None:
        self.patches = [each for each in patches if store or each.shortcut != CACHING]
        self.store, self.messages = store, Messages()
        self.hit_rate: Any = store and HitRate(store)
        self.allowed = PIXELS[: PIXELS.index(pixels) + 1]
        self.quick_batches = 0  # since one had a file that was slow to open
        self.used, self.remarks = set[str](), set[str]()
        self._pid, self._samples, self._has_told = 0, 0, False

    def __deepcopy__(self, _memo: Any) -> "Shortcuts":
        return self

    @contextmanager
    def in_use(self) -> Iterator[Scope]:
        thread.messages = self.messages
        with entered(scope := Scope(self)):
            if self._pid != os.getpid():
                self._begin_process()
            installed.acquire(self.patches)
            try:
                yield scope
            finally:
                scope.clean_up()
                installed.release()

    def count(self, samples: int, is_last: bool = False, will_collate: bool = False) -> None:
        """Says what was sped up, as soon as enough samples have been made to tell."""
        self._samples += samples
        if self.store:
            self.hit_rate.share()
        if not self._has_told and (is_last or not will_collate):
            self.messages.note_samples(self.used)
            if self._samples >= _TELLING_SAMPLES or is_last:
                self._has_told = True
                self.messages.say_summary(self.remarks)

    def begin_epoch(self) -> None:
        if self.store:
            self.hit_rate.begin_epoch()

    def _begin_process(self) -> None:
        self._pid = os.getpid()
        turned_off.update(self.messages.topics())  # by the workers of earlier epochs
        if is_worker_process():
            _take_over_worker(self._pid)


@cache
def _take_over_worker(_pid: int) -> None:
    """A worker belongs to its loader alone, so the stand-ins stay in place between its batches."""
    installed.acquire([])
    reuse_memory()
