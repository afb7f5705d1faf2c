"""Files that exist only in memory, and take no room in /dev/shm."""

import ctypes
import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import IO, Any

_CLOSE_ON_EXEC = 1
_threads = threading.RLock()  # a file's lock tells only processes apart
os.register_at_fork(after_in_child=_threads._at_fork_reinit)  # type: ignore[attr-defined]


def memory_file(size: int = 0, name: str = "loaderbench") -> IO[bytes]:
    """A new file of that size, whose pages are taken as they are written."""
    # conda's Python is built without os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    os.ftruncate(descriptor, size)
    return open(descriptor, "r+b", buffering=0)


class SharedFile:
    """A memory file that a loader's workers share, whether they were forked or spawned."""

    def __init__(self, size: int = 0, path: str = "", identity: Any = None) -> None:
        self._size = size
        with suppress(OSError):  # a copy whose owner has gone gets a file of its own
            if path and os.path.samestat(os.stat(path), identity):
                self._file, self._path = open(path, "r+b", buffering=0), path  # noqa: SIM115
                return
        self._file = memory_file(size)  # type: ignore[assignment]
        self._path = f"/proc/{os.getpid()}/fd/{self.fileno()}"

    def __del__(self) -> None:
        self._file.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedFile, (self._size, self._path, os.fstat(self.fileno()))

    def fileno(self) -> int:
        return self._file.fileno()

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.fileno())


@contextmanager
def locked(descriptor: int) -> Iterator[None]:
    with _threads:
        fcntl.lockf(descriptor, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.lockf(descriptor, fcntl.LOCK_UN)
