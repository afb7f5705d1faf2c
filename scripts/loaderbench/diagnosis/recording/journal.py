"""A process's events, in files that `watch` reads and removes while the job runs."""

import _thread
import atexit
import errno
import json
import os
import pickle
import threading
import time
import zlib
from collections import deque
from contextlib import suppress
from functools import cache
from multiprocessing.util import Finalize

from loaderbench.diagnosis.events import (
    JOURNALS,
    SHARED_JOURNALS,
    SIZE_BYTES,
    TROUBLES,
    Elsewhere,
    Event,
    Request,
    Trouble,
)
from loaderbench.diagnosis.examination import Progress

_FILE_BYTES, _MOST_UNREAD_FILES, _INTERVAL_S = 2**22, 32, 0.25
_NODE_NUMBERS = ("GROUP_RANK", "NODE_RANK", "SLURM_NODEID")
_FOLDER = os.environ.get(JOURNALS, "")  # a job may clear its variables later


class Journal:
    """A thread writes the events, several at once, which spares the job's own thread."""

    def __init__(self, folder: str) -> None:
        self._pid = os.getpid()
        self._folder, self._name = folder, f"{self._pid}-{os.urandom(4).hex()}"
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
            self._choose_folder()
            # Unknown to `threading`, or a job that joins all its threads would wait for it.
            _thread.start_new_thread(self._keep_flushing, ())
            with suppress(OSError):
                self._pipe = os.open(self._pipe_path, os.O_WRONLY | os.O_NONBLOCK)
            atexit.register(self.flush)
            Finalize(None, self.flush, exitpriority=0)  # a forked rank skips atexit

    def _choose_folder(self) -> None:
        """A further node writes where the first can read. It may have a `watch` of its own."""
        has_watch = os.path.isdir(self._folder)
        is_further = any(os.environ.get(name, "0") != "0" for name in _NODE_NUMBERS)
        if SHARED_JOURNALS not in os.environ or (has_watch and not is_further):
            return
        name = job_name() if has_watch else os.path.basename(self._folder)
        if has_watch:
            self._write([Elsewhere(name)])
        self._folder = os.path.join(os.environ[SHARED_JOURNALS], name)
        os.makedirs(self._folder, 0o700, exist_ok=True)
        self._number, self._size = -1, _FILE_BYTES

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
        line = json.dumps([self._name, Trouble(time.monotonic(), reason)])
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
        pickled = pickle.dumps((os.uname().nodename, time.time() - time.monotonic(), events), 4)
        framed = len(pickled).to_bytes(SIZE_BYTES, "little") + pickled
        if os.write(self._file, framed) < len(framed):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self._size += len(framed)

    def _open_next(self) -> None:
        self._number, stem = self._number + 1, os.path.join(self._folder, self._name)
        if os.path.exists(f"{stem}.{self._number - _MOST_UNREAD_FILES}"):
            raise OSError(errno.ENOBUFS, "`watch` has stopped reading it")
        file = os.open(f"{stem}.{self._number}", os.O_WRONLY | os.O_CREAT, 0o600)
        if self._file >= 0:
            os.close(self._file)
        self._file, self._size = file, 0


def job_name() -> str:
    """The same on all nodes of a job, by where its ranks meet."""
    names = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "SLURM_JOB_ID")
    return f"{zlib.crc32(ascii([os.environ.get(name) for name in names]).encode()):08x}"


@cache
def _journal_of(_pid: int) -> Journal:
    return Journal(os.environ.get(JOURNALS, _FOLDER))


def journal() -> Journal:
    """This process's. A fork has its own, since it may be a rank."""
    return _journal_of(os.getpid())
