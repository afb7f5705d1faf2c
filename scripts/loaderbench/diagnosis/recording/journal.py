"""A process's events, in files that `watch` reads and removes while the job runs."""

import _thread
import atexit
import errno
import json
import os
import pickle
import threading
import time
from collections import deque
from contextlib import suppress
from functools import cache
from multiprocessing.util import Finalize

from loaderbench.diagnosis.events import JOURNALS, SIZE_BYTES, TROUBLES, Event, Request, Trouble
from loaderbench.diagnosis.examination import Progress

_FILE_BYTES, _MOST_UNREAD_FILES, _INTERVAL_S = 2**22, 32, 0.25
_FOLDER = os.environ.get(JOURNALS, "")  # a job may clear its variables later


class Journal:
    """A thread writes the events, several at once, which spares the job's own thread."""

    def __init__(self, folder: str) -> None:
        self._pid = os.getpid()
        self._stem = os.path.join(folder, f"{self._pid}-{os.urandom(4).hex()}")
        self._lock, self._events = threading.RLock(), deque[Event | Progress]()
        self._number, self._file, self._size = -1, -1, _FILE_BYTES
        self._failure: OSError | None = None
        self._has_thread, self._pipe, self._pipe_path = False, -1, os.path.join(folder, TROUBLES)
        self.request: tuple[int, float] | None = None  # for a batch that has not yet come

    def add(self, event: Event | Progress) -> None:
        if self._failure:
            raise self._failure
        self._events.append(event)
        if not self._has_thread:
            self._has_thread = True
            # Unknown to `threading`, or a job that joins all its threads would wait for it.
            _thread.start_new_thread(self._keep_flushing, ())
            with suppress(OSError):
                self._pipe = os.open(self._pipe_path, os.O_WRONLY | os.O_NONBLOCK)
            atexit.register(self.flush)
            Finalize(None, self.flush, exitpriority=0)  # a forked rank skips atexit

    def flush(self) -> None:
        if os.getpid() != self._pid or self._failure:
            return
        with self._lock:
            events = [self._events.popleft() for _event in range(len(self._events))]
            if request := self.request:
                events.append(Request(request[0], time.monotonic() - request[1]))
            try:
                self._write(events)
            except OSError as error:
                self._failure = error
                self._report(f"its journal in TMPDIR could not be written ({error.strerror})")

    def _report(self, reason: str) -> None:
        line = json.dumps([os.path.basename(self._stem), Trouble(time.monotonic(), reason)])
        with suppress(OSError):
            os.write(self._pipe, f"{line}\n".encode())

    def _keep_flushing(self) -> None:
        while not self._failure:
            time.sleep(_INTERVAL_S)
            with suppress(Exception):
                self.flush()

    def _write(self, events: list[Event | Progress]) -> None:
        if not events:
            return
        if self._size >= _FILE_BYTES:
            self._open_next()
        pickled = pickle.dumps(events, 4)
        framed = len(pickled).to_bytes(SIZE_BYTES, "little") + pickled
        if os.write(self._file, framed) < len(framed):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._size += len(framed)

    def _open_next(self) -> None:
        self._number += 1
        if os.path.exists(f"{self._stem}.{self._number - _MOST_UNREAD_FILES}"):
            raise OSError(errno.ENOBUFS, "`watch` has stopped reading it")
        file = os.open(f"{self._stem}.{self._number}", os.O_WRONLY | os.O_CREAT, 0o600)
        if self._file >= 0:
            os.close(self._file)
        self._file, self._size = file, 0


@cache
def _journal_of(_pid: int) -> Journal:
    return Journal(os.environ.get(JOURNALS, _FOLDER))


def journal() -> Journal:
    """This process's. A fork has its own, since it may be a rank."""
    return _journal_of(os.getpid())
