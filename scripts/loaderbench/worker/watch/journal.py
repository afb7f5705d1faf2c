"""A process's events, in files that `watch` reads and removes while the job runs."""

import os
import pickle
import threading

from loaderbench.model.watching import SIZE_BYTES, Event

_FILE_BYTES, _MOST_UNREAD_FILES = 2**22, 32


class Journal:
    def __init__(self, folder: str) -> None:
        self._stem = os.path.join(folder, f"{os.getpid()}-{os.urandom(4).hex()}")
        self._lock = threading.RLock()
        self._number, self._file, self._size = -1, -1, _FILE_BYTES

    def write(self, event: Event) -> None:
        pickled = pickle.dumps(event, 4)
        framed = len(pickled).to_bytes(SIZE_BYTES, "little") + pickled
        with self._lock:
            if self._size >= _FILE_BYTES:
                self._open_next()
            if os.write(self._file, framed) < len(framed):
                raise OSError("the journal's disk is full")
            self._size += len(framed)

    def _open_next(self) -> None:
        self._number += 1
        if os.path.exists(f"{self._stem}.{self._number - _MOST_UNREAD_FILES}"):
            raise OSError("`watch` has stopped reading the journal")
        file = os.open(f"{self._stem}.{self._number}", os.O_WRONLY | os.O_CREAT, 0o600)
        if self._file >= 0:
            os.close(self._file)
        self._file, self._size = file, 0
