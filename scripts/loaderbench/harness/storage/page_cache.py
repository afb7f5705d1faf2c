"""Evicts files from the kernel's page cache, and checks that they left it."""

import ctypes
import mmap
import os
from pathlib import Path

import numpy as np

from loaderbench.harness.process.host import filesystem_type
from loaderbench.model.storages import PageCache
from loaderbench.system.linux import files_under, flush_filesystem

# Filesystems keep the odd page, such as a file's tail; more than this is not a cold start.
COLD_SHARE = 0.01
# By a server, or outside the page cache, where mincore does not look.
_CACHED_ELSEWHERE = (
    *("nfs", "cifs", "smb", "lustre", "gpfs", "ceph", "beegfs", "weka", "panfs", "glusterfs"),
    *("fuse", "zfs", "9p", "virtiofs"),
)
_libc = ctypes.CDLL(None, use_errno=True)


def evict(folder: Path) -> PageCache | None:
    return evict_files(folder, files_under(folder))


def evict_files(folder: Path, files: list[Path]) -> PageCache | None:
    """Evicts the files and reports the result, or None if their state cannot be known."""
    flush_filesystem(folder)  # dirty pages cannot be dropped
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    if filesystem_type(folder).startswith(_CACHED_ELSEWHERE) or not all(map(can_be_checked, files)):
        return None
    share = resident_share(files)
    return PageCache(share, cold=share <= COLD_SHARE)


def make_cold(folder: Path) -> bool:
    """Whether that is known to have worked."""
    state = evict(folder)
    return bool(state and state.cold)


def can_be_checked(path: Path) -> bool:
    """Whether mincore tells the truth: it claims 100% for a file that we neither own nor
    may write.
    """
    return path.stat().st_uid == os.geteuid() or os.access(path, os.W_OK)


def resident_share(files: list[Path]) -> float:
    resident = total = 0
    for path in files:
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
