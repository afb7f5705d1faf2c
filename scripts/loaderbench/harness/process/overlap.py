"""Tells whether another timed job ran meanwhile, on this machine or in this run.

Snakemake keeps one run's jobs apart. This sees a second run, and flags that defeat that.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loaderbench.model.locations import cache_folder
from loaderbench.system.scratch import run_name

KEPT_S = 86_400
_RUNNING = "inf"


def _folder() -> Path:
    """A file for each job, named for its host, its run, its process, and when it ended."""
    return cache_folder() / "timed"


def _own_name() -> list[str]:
    return [socket.gethostname(), run_name(), str(os.getpid())]


@contextmanager
def marked_as_timed() -> Iterator[None]:
    mark = _folder() / " ".join([*_own_name(), _RUNNING])
    with suppress(OSError):  # the cache may be read-only
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
    try:
        yield
    finally:
        with suppress(OSError):
            mark.rename(mark.with_name(" ".join([*_own_name(), f"{time.time():.3f}"])))


def has_overlapped(since: float) -> bool:
    own, found = _own_name(), False
    with suppress(OSError, ValueError):
        for mark in _folder().iterdir():
            host, run, pid, ended = mark.name.split(" ")
            is_lost = ended == _RUNNING and host == own[0] and not _is_a_job(int(pid))
            if is_lost or float(ended) < time.time() - KEPT_S:
                mark.unlink(missing_ok=True)
            elif float(ended) > since and [host, run, pid] != own:
                found |= host == own[0] or run == own[1]
    return found


def _is_a_job(pid: int) -> bool:
    with suppress(OSError):  # without psutil, since a job may run in a library's env
        return b"--machine" in Path(f"/proc/{pid}/cmdline").read_bytes()
    return False
