"""Flushes files, evicts them from the kernel's page cache, and checks that they left it."""

import ctypes
import mmap
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loaderbench.records import Record

# Filesystems keep the odd page, such as a file's tail; more than this is not a cold start.
COLD_SHARE = 0.01
_libc = ctypes.CDLL(None, use_errno=True)


def files_under(folder: Path) -> Iterator[Path]:
    for parent, _folders, names in os.walk(folder):
        yield from (Path(parent, name) for name in names)


def footprint(folder: Path) -> Record:
    files = size = allocated = 0
    for path in files_under(folder):
        status = path.stat()
        files += 1
        size += status.st_size
        allocated += status.st_blocks * 512
    return {"files": files, "bytes": size, "allocated_bytes": allocated}


def flush_filesystem(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if _libc.syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(folder))
    finally:
        os.close(descriptor)


def evict(folder: Path) -> Record:
    flush_filesystem(folder)  # dirty pages cannot be dropped
    for path in files_under(folder):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    share = resident_share(folder)
    return {"resident_share": share, "cold": share <= COLD_SHARE}


def resident_share(folder: Path) -> float:
    """mincore claims 100% for a file that we neither own nor may write; staged files are ours."""
    resident = total = 0
    for path in files_under(folder):
        size = path.stat().st_size
        if size == 0:
            continue
        pages = np.zeros(-(-size // mmap.PAGESIZE), np.uint8)
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
            address = ctypes.c_void_p(np.frombuffer(mapped, np.uint8).ctypes.data)
            if _libc.mincore(address, ctypes.c_size_t(size), ctypes.c_void_p(pages.ctypes.data)):
                raise OSError(ctypes.get_errno(), "mincore failed", str(path))
        resident += int(np.count_nonzero(pages & 1))
        total += len(pages)
    return resident / total if total else 0.0
