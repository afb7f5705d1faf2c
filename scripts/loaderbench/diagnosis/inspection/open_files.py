"""Finds the open files and decoders that forked workers share with their parent."""

import fcntl
import gc
import os
import stat
from contextlib import suppress
from itertools import chain

_DECODERS = ("VideoDecoder", "VideoReader", "VideoCapture", "InputContainer")

# By descriptor and inode, since a closed file's descriptor goes to the next that is opened.
Positions = dict[tuple[int, int], int]


def file_positions() -> Positions:
    """The position in each regular file that this process can read from."""
    positions = {}
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            is_written = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_APPEND)
            if stat.S_ISREG((status := os.fstat(descriptor)).st_mode) and not is_written:
                positions[descriptor, status.st_ino] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return positions


def moved_file(before: Positions) -> str:
    for (descriptor, inode), position in file_positions().items():
        if before.get((descriptor, inode), position) != position:
            return os.path.basename(os.readlink(f"/proc/self/fd/{descriptor}"))
    return ""


def open_decoder() -> str:
    """The class of a video decoder that this process holds. It goes through all objects."""
    holders = gc.get_objects()
    held = (each for holder in holders if type(holder) is dict for each in list(holder.values()))
    kinds = {type(each) for each in chain(holders, held)}  # OpenCV's is not among the objects
    return next((each.__name__ for each in kinds if each.__name__ in _DECODERS), "")
