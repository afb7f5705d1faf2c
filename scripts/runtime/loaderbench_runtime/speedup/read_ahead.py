"""Opens and reads a batch's files side by side, where the storage is slow.

A thread opens a guessed file and reads it into the kernel's cache. If the dataset then opens that
path, and it is still the same file, it gets that open file. So it reads what it always would, and
a wrong guess costs only time.

It begins if a batch's first file takes over a millisecond to open. 32 threads then read up to 4 MB
of each. Streams, and loaders with `batch_size=None`, are not read ahead.
"""

import io
import os
import resource
import stat
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePath
from typing import Any, NamedTuple

from loaderbench_runtime.speedup.guessing import Pattern, likely_paths, names_of, pattern_of
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.scope import entered, thread
from loaderbench_runtime.speedup.self_check import Shortcut

READING = Shortcut("reading files")
SLOW_S = 0.001
_THREADS, _MOST_BYTES = 32, 4 * 2**20
_QUICK_BATCHES = 8  # after so many in a row, only one in so many is probed, since that costs too
_MOST_PROBES = 4  # in a batch, both of likely paths and of paths that the dataset opens


class _Opened(NamedTuple):
    file: Any
    status: os.stat_result
    waited_s: float


class ReadAhead:
    """The reading for one batch."""

    def __init__(self, dataset: Any, keys: Sequence[Any]) -> None:
        self._dataset, self._keys = dataset, keys
        self._patterns, self._probes = set[Pattern](), 0
        self._files: dict[str, Future[_Opened | None]] = {}
        self._waiting = deque[str]()
        self._pool = ThreadPoolExecutor(_THREADS)
        # Far below the limit, so that the dataset never lacks a descriptor because of ours.
        self._most_open = min(256, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 16)

    def __enter__(self) -> "ReadAhead | None":
        shortcuts = thread.scope.shortcuts
        shortcuts.quick_batches += 1
        if shortcuts.quick_batches > _QUICK_BATCHES and shortcuts.quick_batches % _QUICK_BATCHES:
            return None
        with suppress(Exception):
            names = names_of(self._dataset, self._keys[0])
            for path in likely_paths(self._dataset, self._keys[0], names)[:_MOST_PROBES]:
                self._probe(path)
        return self

    def __exit__(self, *_error: object) -> None:
        self._pool.shutdown(cancel_futures=True)
        for reading in self._files.values():
            if not reading.cancelled() and (opened := reading.result()):
                opened.file.close()

    def take(self, path: str) -> Any:
        """The file, open for reading bytes, or None if the caller must open it."""
        if path not in self._files and self._probes < _MOST_PROBES:
            self._probes += 1
            self._probe(path)
        reading = self._files.pop(path, None)
        self._start_more()
        if not reading or not (opened := reading.result()):
            return None
        with suppress(OSError):
            now, then = os.stat(path), opened.status
            if os.path.samestat(now, then) and now.st_ctime_ns == then.st_ctime_ns:
                return opened.file
        opened.file.close()
        return None

    def _probe(self, path: str) -> None:
        """Times a file of the first sample. If it is slow, the others' files of its kind follow."""
        pattern = pattern_of(path, names_of(self._dataset, self._keys[0]))
        if not pattern or pattern in self._patterns:
            return
        self._patterns.add(pattern)
        self._files[path] = Future()
        self._files[path].set_result(opened := _opened(path))
        if opened and opened.waited_s > SLOW_S:
            guesses = (pattern.path_for(names_of(self._dataset, key)) for key in self._keys[1:])
            self._waiting += filter(None, guesses)
            self._start_more()
            READING.note_use()
            thread.scope.shortcuts.quick_batches = 0

    def _start_more(self) -> None:
        while self._waiting and len(self._files) < self._most_open:
            if (path := self._waiting.popleft()) not in self._files:
                self._files[path] = self._pool.submit(_opened, path)


def _opened(path: str) -> _Opened | None:
    began = time.perf_counter() - time.thread_time()
    with suppress(Exception), entered(None):
        status = os.stat(path)
        # Opening a pipe or a device has effects, and so has reading /proc, whose sizes are 0.
        if stat.S_ISREG(status.st_mode) and status.st_size:
            file = open(path, "rb")  # noqa: SIM115
            os.pread(file.fileno(), min(status.st_size, _MOST_BYTES), 0)
            return _Opened(file, status, time.perf_counter() - time.thread_time() - began)
    return None


def _open(library: Any, *arguments: Any, **keywords: Any) -> Any:
    file = None
    if thread.scope.read_ahead:
        with suppress(Exception):  # the library then raises what it should
            file = _taken(thread.scope.read_ahead, *arguments, **keywords)
    return library(*arguments, **keywords) if file is None else file


def _taken(
    ahead: ReadAhead,
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> Any:
    is_text = mode in ("r", "rt") and buffering == -1
    is_binary = mode == "rb" and buffering in (-1, 0) and {encoding, errors, newline} == {None}
    if not (is_text or is_binary) or not (type(file) is str or isinstance(file, PurePath)):
        return None
    if (binary := ahead.take(os.fspath(file))) is None or is_binary:
        return binary.detach() if binary and not buffering else binary
    text: Any = io.TextIOWrapper(binary, encoding, errors, newline)
    text.mode = mode
    return text


PATCHES = [Patch(READING, name, "open", _open, calls_library=True) for name in ("builtins", "io")]
