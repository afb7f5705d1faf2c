"""Stands in for a DataLoader's collate function, and sends notes along with each batch."""

import os
import time
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import wraps
from typing import Any, NamedTuple

from torch.utils.data import get_worker_info
from torch.utils.data._utils import fetch as fetching

from loaderbench.diagnosis.events import BatchNotes
from loaderbench.diagnosis.recording.epoch_audit import Depth, EpochAudit, indices_of
from loaderbench.diagnosis.recording.profiler import profiler_of
from loaderbench.diagnosis.recording.speedup import Speedup

_AS_IT_IS = nullcontext()
SLOW_FETCH_S = 0.004  # for a quicker one, asking the kernel would cost too much


class Parcel(NamedTuple):
    """A batch with its notes. torch's pinning looks into a named tuple, and keeps its type."""

    batch: Any
    notes: BatchNotes


@dataclass(eq=False)
class Tap:
    collate: Callable[[Any], Any]
    epoch: int  # a persistent worker counts on from this
    is_in_worker: bool
    speedup: Speedup | None
    depth: Depth

    def __post_init__(self) -> None:
        self._audit: Any = None
        self._notes: Any = None
        self._is_slow = True

    def __call__(self, samples: Any) -> Any:
        if self._notes is not None:
            self._try(self._see_samples, samples)
        return self.collate(samples)

    def fetch(self, fetcher: Any, fetch: Callable[[Any, Any], Any], keys: Any) -> Parcel:
        worker = get_worker_info() if self.is_in_worker else None
        notes = self._notes = BatchNotes(worker.id if worker else 0, os.getpid())
        if self.depth is Depth.KEYS_ONLY:
            notes.keys, notes.samples = indices_of(keys), len(keys) if fetcher.auto_collation else 1
            return Parcel(None, notes)
        way = self._try(self._begin, fetcher, keys) or _AS_IT_IS
        began, cpu_began = time.monotonic(), time.thread_time()
        queued_before, all_began = self._is_slow and _queued_s(), time.process_time()
        try:
            with way:
                if not notes.trouble:
                    self._try(self._audit.trace)
                batch = _fetched(fetch, fetcher, keys)
        finally:
            self._try(self._end)
        notes.fetch_s, notes.cpu_s = time.monotonic() - began, time.thread_time() - cpu_began
        notes.queued_s = _queued_s() - queued_before if self._is_slow else 0
        if self.is_in_worker:
            notes.other_threads_s = max(0, time.process_time() - all_began - notes.cpu_s)
        self._is_slow = notes.fetch_s > SLOW_FETCH_S
        if not notes.trouble:
            self._try(self._audit.see_batch, batch, notes)
        return Parcel(batch, notes)

    def _begin(self, fetcher: Any, keys: Any) -> Any:
        if "has_audit" not in vars(fetcher):  # each epoch has a fetcher of its own
            self.epoch += self._audit is not None
            self._audit = EpochAudit(
                fetcher, self.collate, self.epoch, self.is_in_worker, self.depth
            )
            self._profiler, fetcher.has_audit = profiler_of(os.getpid(), _fetched.__code__), True
        self._audit.begin(keys)
        self._profiler.begin()
        batches = self._audit.batches
        return self.speedup and self.speedup.way_for(fetcher, self.epoch, batches, self._notes)

    def _see_samples(self, samples: Any) -> None:
        self._audit.see_samples(samples, self._notes)

    def _end(self) -> None:
        self._audit.end()
        self._notes.seconds_by_place = self._profiler.end()

    def _try(self, step: Callable[..., Any], *arguments: Any) -> Any:
        """An error of ours goes into the notes, upon which the main process stops watching."""
        try:
            return step(*arguments)
        except Exception:
            self._notes.trouble = self._notes.trouble or traceback.format_exc()
            return None


def _queued_s() -> float:
    """The time in which this thread has been ready to run, and has waited for a core."""
    with suppress(OSError, IndexError):
        file = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        try:
            return int(os.read(file, 99).split()[1]) / 1e9
        finally:
            os.close(file)
    return 0


def _fetched(fetch: Callable[[Any, Any], Any], fetcher: Any, keys: Any) -> Any:
    """The profiler's boundary."""
    return fetch(fetcher, keys)


def _tap(kind: Any) -> None:
    fetch = kind.fetch

    @wraps(fetch)
    def tapped(fetcher: Any, keys: Any) -> Any:
        tap = vars(fetcher).setdefault("first_collate_fn", fetcher.collate_fn)  # `faster` wraps it
        return tap.fetch(fetcher, fetch, keys) if type(tap) is Tap else fetch(fetcher, keys)

    kind.fetch = tapped


# At the import, which a spawned worker makes when it unpickles its Tap.
_tap(fetching._MapDatasetFetcher)
_tap(fetching._IterableDatasetFetcher)
