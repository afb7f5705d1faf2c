"""Where a store's entries lie: in one file in memory, or in a folder with a file for each."""

import ctypes
import fcntl
import mmap
import multiprocessing
import os
import re
import shutil
import stat
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import iglob
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch

from loaderbench_runtime.memory_files import memory_file
from loaderbench_runtime.speedup.cache.values import ALIGNMENT, digest

PAGE = mmap.PAGESIZE
_PUNCH_HOLE = 3  # FALLOC_FL_PUNCH_HOLE and FALLOC_FL_KEEP_SIZE
_RANK_VARIABLES = {"RANK", "LOCAL_RANK", "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMI_RANK"}
_libc = ctypes.CDLL(None)
_libc.fallocate.argtypes = ctypes.c_int, ctypes.c_int, ctypes.c_long, ctypes.c_long
_libc.mmap.argtypes = ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long
_libc.mmap.restype, _libc.munmap.argtypes = ctypes.c_ssize_t, (ctypes.c_void_p, ctypes.c_size_t)


class InMemory:
    """The entries follow the index in its file. The kernel frees it when the last user ends."""

    least_mapped = 4 * 2**20  # bytes. A smaller entry is copied quicker than it is mapped

    def __init__(self, bound: int, known_path: str = "") -> None:
        """The ranks of a job find the file by its name, among each other's open files."""
        name = f"loaderbench-cache-{bound}-{digest(os.fsencode(Path(sys.argv[0]).name)).hex()}"
        with _one_process_at_a_time():
            found = _opened(known_path, name) or (_is_a_rank() and _found(name))
            self.index: IO[bytes] = found or memory_file(0, name)
        os.fchmod(self.index.fileno(), 0o600)

    def write(self, page: int, _key: bytes, buffers: list[Any]) -> None:
        _write(self.index.fileno(), buffers, page * PAGE)

    def read(self, page: int, _key: bytes, size: int) -> Any:
        if size >= self.least_mapped:  # privately, so it may be changed and costs only what is read
            access = mmap.PROT_READ | mmap.PROT_WRITE
            start = _libc.mmap(0, size, access, mmap.MAP_PRIVATE, self.index.fileno(), page * PAGE)
            if start != -1:
                memory: Any = (ctypes.c_char * size).from_address(start)
                weakref.finalize(memory, _libc.munmap, start, size).atexit = False
                return np.frombuffer(memory, np.uint8)
        return _read(self.index.fileno(), size, page * PAGE)

    def free(self, page: int, size: int) -> None:
        _libc.fallocate(self.index.fileno(), _PUNCH_HOLE, page * PAGE, size + -size % PAGE)

    def clear(self) -> None:
        pass


class OnDisk:
    """Each entry begins with a checksum of its key and its content."""

    least_mapped = sys.maxsize  # all of an entry is read, to check it
    _KEPT_FREE = 10**9  # bytes, or a twentieth of a small disk, for the job's own files

    def __init__(self, cache_dir: Path) -> None:
        self._folder = cache_dir / f"loaderbench-cache-{os.geteuid()}"
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        status = self._folder.lstat()
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid():
            raise PermissionError(f"{self._folder} is a link, or belongs to somebody else")
        self._folder.chmod(0o700)
        self.index: IO[bytes] = _private(self._folder / "loaderbench.index")

    def write(self, page: int, key: bytes, buffers: list[Any]) -> None:
        total, _used, free = shutil.disk_usage(self._folder)
        if free - sum(map(len, buffers)) < min(self._KEPT_FREE, total / 20):
            raise OSError("the disk is nearly full")
        (path := self._path(page)).parent.mkdir(0o700, exist_ok=True)
        with _private(path) as file:
            _write(file.fileno(), [digest(key, *buffers).ljust(ALIGNMENT), *buffers], 0)

    def read(self, page: int, key: bytes, size: int) -> Any:
        with open(self._path(page), "rb", buffering=0) as file:
            whole = _read(file.fileno(), ALIGNMENT + size, 0)
        if whole[:ALIGNMENT].tobytes() != digest(key, whole[ALIGNMENT:]).ljust(ALIGNMENT):
            raise OSError("the entry is damaged")
        return whole[ALIGNMENT:]

    def free(self, page: int, _size: int) -> None:
        self._path(page).unlink(missing_ok=True)

    def clear(self) -> None:
        for path in self._folder.glob("*/*.entry"):
            if re.fullmatch("[0-9a-f]{16}", path.stem) and path == self._path(int(path.stem, 16)):
                path.unlink(missing_ok=True)

    def _path(self, page: int) -> Path:
        return self._folder / f"{page % 251:02x}/{page:016x}.entry"


def _private(path: Path) -> IO[bytes]:
    return open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b", buffering=0)


def _write(descriptor: int, buffers: list[Any], offset: int) -> None:
    if os.pwritev(descriptor, buffers, offset) < sum(map(len, buffers)):
        raise OSError("there was no room")


def _read(descriptor: int, size: int, offset: int) -> Any:
    buffer: Any = np.empty(size, np.uint8)
    if os.preadv(descriptor, [buffer], offset) < size:
        raise OSError("the entry is cut short")
    return buffer


def _is_a_rank() -> bool:
    has_group = torch.distributed.is_available() and torch.distributed.is_initialized()
    return bool(has_group or _RANK_VARIABLES & set(os.environ) or multiprocessing.parent_process())


def _found(name: str) -> IO[bytes] | None:
    return next(filter(None, (_opened(each, name) for each in iglob("/proc/[0-9]*/fd/*"))), None)


def _opened(path: str, name: str) -> IO[bytes] | None:
    with suppress(OSError):
        if os.readlink(path) == (wanted := f"/memfd:{name} (deleted)"):
            file = open(path, "r+b", buffering=0)  # noqa: SIM115
            is_it = os.readlink(f"/proc/self/fd/{file.fileno()}") == wanted
            if is_it and os.fstat(file.fileno()).st_uid == os.geteuid():
                return file
            file.close()
    return None


@contextmanager
def _one_process_at_a_time() -> Iterator[None]:
    """Locks /proc, which needs no file of ours. After two seconds it goes on without."""
    descriptor = os.open("/proc", os.O_RDONLY)
    try:
        for _attempt in range(200):
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)
