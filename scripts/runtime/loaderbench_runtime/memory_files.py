"""Files that exist only in memory, and take no room in /dev/shm."""

import ctypes
import os
from typing import IO

_CLOSE_ON_EXEC = 1


def memory_file(size: int = 0) -> IO[bytes]:
    """A new file of that size, whose pages are taken as they are written."""
    # conda's Python is built without os.memfd_create.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"loaderbench", _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    os.ftruncate(descriptor, size)
    return open(descriptor, "r+b", buffering=0)
