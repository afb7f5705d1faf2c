"""What a decoder reads: a file is known by its identity, and bytes in memory by their content."""

import io
import os
import stat
import time
from pathlib import PosixPath
from typing import Any

import numpy as np
import torch

from loaderbench_runtime.speedup.cache.values import UnknownValueError

OPEN_FILES = (io.BufferedReader, io.FileIO)
_COARSE_CLOCK = 5  # CLOCK_REALTIME_COARSE, by which Linux stamps files


def identity_of(source: Any) -> Any:
    """Takes a path, a descriptor, an open file, or the encoded bytes themselves."""
    kind = type(source)
    if kind in (bytes, np.ndarray, torch.Tensor):
        return source
    if kind is io.BytesIO:
        return source.getvalue()
    if kind in (str, np.str_, PosixPath):
        return _known_by(os.path.abspath(source), os.stat(source))
    if kind is int or kind in OPEN_FILES:
        descriptor = source if kind is int else source.fileno()
        if kind is io.BufferedReader:  # whose buffer may be from before a change to the file
            buffered = source.peek()
            if buffered != os.pread(descriptor, len(buffered), source.tell()):
                raise UnknownValueError("the file has changed since it was opened")
        return _known_by(os.readlink(f"/proc/self/fd/{descriptor}"), os.fstat(descriptor))
    raise UnknownValueError(kind.__name__)


def _known_by(path: str, status: os.stat_result) -> tuple[Any, ...]:
    """The device's number is left out, since it changes with each container and mount."""
    changed = status.st_ctime_ns
    tick = 0 if changed % 10**9 else 2 * 10**9  # some file systems count in seconds, or in two
    # A second change within the same tick of the clock would leave no trace.
    if not stat.S_ISREG(status.st_mode) or time.clock_gettime_ns(_COARSE_CLOCK) <= changed + tick:
        raise UnknownValueError(path)
    return path, status.st_ino, status.st_size, status.st_mtime_ns, changed
