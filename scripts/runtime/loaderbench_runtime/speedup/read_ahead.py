"""Reads a batch's image files side by side, where opening one is slow.

A dataset does not say which file a sample needs. So it is asked for each sample and stopped when it
opens the file. Threads only read, and the user's code then runs in order, as it always did.
"""

import builtins
import io
import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from loaderbench_runtime.images.shortcuts.patching import Patch, current, note_use, suspended
from loaderbench_runtime.training.randomness import Randomness

READING = "reading files"
SLOW_S = 0.001
_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif", ".ppm", ".avif")
_THREADS, _MOST_FILES_PER_SAMPLE = 32, 4
_BATCHES_PER_TIMING = 16  # while reading ahead, to learn if the storage is still slow


class _PathFound(BaseException):
    """Stops the dataset at an `open`. As a BaseException, it passes `except Exception`."""


class _ReadFile(io.BytesIO):
    name, mode = "", "rb"


class ReadAhead:
    def __init__(self) -> None:
        self.files_per_sample = 0
        self._waits = deque[float](maxlen=3)
        self._batches, self._opened = 0, 0
        self._files: dict[str, Future[bytes]] = {}
        self._stop_at: int | None = None  # the number of the `open` that ends a dry run
        self._found: str | None = None

    @property
    def is_slow(self) -> bool:
        return len(self._waits) == self._waits.maxlen and min(self._waits) > SLOW_S

    def learn_from(self, dataset: Any, key: Any) -> Any:
        """Gives a sample, and notes how many files it took."""
        self._opened = 0
        sample = dataset[key]
        self.files_per_sample = min(
            _MOST_FILES_PER_SAMPLE, max(self.files_per_sample, self._opened)
        )
        return sample

    @contextmanager
    def ahead_of(self, dataset: Any, keys: Sequence[Any]) -> Iterator[None]:
        self._batches += 1
        with ThreadPoolExecutor(_THREADS) as pool:
            try:
                with Randomness(0).in_use():
                    for number in range(1, 1 + self.files_per_sample):
                        for key in keys:
                            self._start(pool, self._path_of(dataset, key, number))
                yield
            finally:
                self._files = {}

    def _start(self, pool: ThreadPoolExecutor, path: str | None) -> None:
        if path and path not in self._files:
            if not self._files and self._batches % _BATCHES_PER_TIMING == 0:
                with suppress(OSError):
                    self._timed_open(path).close()
            self._files[path] = pool.submit(Path(path).read_bytes)

    def _path_of(self, dataset: Any, key: Any, number: int) -> str | None:
        if not self.files_per_sample:
            return None
        self._opened, self._stop_at, self._found = 0, number, None
        try:
            with suppress(Exception):  # the real call will raise it
                dataset[key]
        except _PathFound:
            return self._found
        finally:
            self._stop_at = None
        if self._found:  # a bare `except` took the file for a damaged one, so never do this again
            self.files_per_sample = 0
        return None

    def open(self, path: str) -> Any:
        self._opened += 1
        if self._opened == self._stop_at:
            self._found = path
            raise _PathFound
        if not self._files:
            return self._timed_open(path)
        if not (reading := self._files.get(path)) or reading.exception():
            return NotImplemented
        if not self._stop_at:
            note_use(READING)
        file = _ReadFile(reading.result())
        file.name = path
        return file

    def _timed_open(self, path: str) -> Any:
        started = time.perf_counter()
        with suspended():
            file = builtins.open(path, "rb")  # noqa: SIM115
        with suppress(AttributeError):  # the program may have replaced `open`
            file.peek(1)
        self._waits.append(time.perf_counter() - started)
        return file


def _open(file: Any, mode: str = "r", *others: Any, **keywords: Any) -> Any:
    if (
        mode != "rb"
        or not isinstance(file, str | os.PathLike)
        or keywords
        or {*others} - {-1, None}
    ):
        return NotImplemented
    path = os.fsdecode(file)
    return current().reader.open(path) if path.lower().endswith(_SUFFIXES) else NotImplemented


PATCHES = [Patch(READING, module, "", "open", _open) for module in ("builtins", "io")]
