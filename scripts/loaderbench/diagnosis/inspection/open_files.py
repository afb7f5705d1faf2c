"""Finds the open files and decoders that forked workers share with their parent."""

import fcntl
import gc
import os
import stat
from contextlib import suppress
from itertools import chain

_DECODERS = ("VideoDecoder", "VideoReader", "VideoCapture", "InputContainer")


def file_positions() -> dict[int, int]:
    """The position in each regular file that this process can read from."""
    positions = {}
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            is_written = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_APPEND)
            if stat.S_ISREG(os.fstat(descriptor).st_mode) and not is_written:
                positions[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return positions


def moved_file(before: dict[int, int]) -> str:
    for descriptor, position in file_positions().items():
        if before.get(descriptor, position) != position:
            return os.path.basename(os.readlink(f"/proc/self/fd/{descriptor}"))
    return ""


def open_decoder() -> str:
    """The class of a video decoder that this process holds. It goes through all objects."""
    holders = gc.get_objects()
    held = (each for holder in holders if type(holder) is dict for each in list(holder.values()))
    kinds = {type(each) for each in chain(holders, held)}  # OpenCV's is not among the objects
    return next((each.__name__ for each in kinds if each.__name__ in _DECODERS), "")
