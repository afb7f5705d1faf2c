"""Accounts for, and ends, every process that a child started. Linux only."""

import ctypes
import os
import signal
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import psutil

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)


def die_with_parent() -> None:
    """For `preexec_fn`: covers the parent's SIGKILL, when no clean-up can run."""
    _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


class Usage(NamedTuple):
    cpu_s: float
    disk_read_bytes: int
    rss_bytes: int


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


class ProcessTree:
    """The descendants of this process that start after it is made, daemonised ones included."""

    def __init__(self) -> None:
        # Orphans come to us and not to init, so none escapes by a double fork.
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1)
        self._root = psutil.Process()
        self._earlier: Collection[psutil.Process] = set(self._root.children(recursive=True))

    def members(self) -> list[psutil.Process]:
        return [each for each in self._root.children(recursive=True) if each not in self._earlier]

    def usage(self) -> Usage:
        """A reaped worker's CPU time and reads are in its parent's counters, so none is lost."""
        cpu, read, rss = 0.0, 0, 0
        for process in self.members():
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied), process.oneshot():
                cpu += cpu_seconds(process)
                rss += process.memory_info().rss
                read += process.io_counters().read_bytes
        return Usage(cpu, read, rss)

    def end(self) -> None:
        for _attempt in range(10):  # a dying process may fork once more
            members = self.members()
            if not members:
                return
            for process in members:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(members, timeout=1)
            for process in members:
                with suppress(ChildProcessError):
                    os.waitpid(process.pid, os.WNOHANG)
