"""Accounts for, and ends, every process that a worker started. Linux only."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from loaderbench.system.linux import adopt_orphans


class Usage(NamedTuple):
    cpu_s: float
    disk_read_bytes: int
    read_bytes: int  # by any call of `read`, be it from a disk or the page cache
    rss_bytes: int


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


class ProcessTree:
    """A child and its descendants, daemonised ones included."""

    def __init__(self, child: int, with_root: bool) -> None:
        """Follows a child.

        With `with_root`, we adopt its orphans; otherwise it must do so itself.
        """
        adopt_orphans()
        self._root = psutil.Process(os.getpid() if with_root else child)
        self._earlier = {each for each in self._root.children() if with_root and each.pid != child}

    def members(self) -> list[psutil.Process]:
        members = []
        others: set[int] = set()
        alive = self._root.children(recursive=True) if self._root.is_running() else []
        for process in alive:  # parents come before their children
            with suppress(psutil.NoSuchProcess):
                if process in self._earlier or (others and process.ppid() in others):
                    others.add(process.pid)
                else:
                    members.append(process)
        return members

    def usage(self, members: list[psutil.Process] | None = None) -> Usage:
        """A reaped worker's CPU time and reads are in its parent's counters, so none is lost."""
        cpu, from_disk, read, rss = 0.0, 0, 0, 0
        for process in members or self.members():
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied), process.oneshot():
                cpu += cpu_seconds(process)
                rss += process.memory_info().rss
                counters = process.io_counters()
                from_disk, read = from_disk + counters.read_bytes, read + counters.read_chars
        return Usage(cpu, from_disk, read, rss)

    def suspend(self) -> list[psutil.Process]:
        """Stops them all, so that a last look misses nothing that they make before the kill."""
        members, deadline = self.members(), time.monotonic() + 1
        for process in members:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        for process in members:
            with suppress(psutil.NoSuchProcess):
                while process.status() == psutil.STATUS_RUNNING and time.monotonic() < deadline:
                    time.sleep(0.001)
        return members

    def end(self) -> set[int]:
        """Kills them all, and returns their ids."""
        ended = set[int]()
        for _attempt in range(10):  # a dying process may fork once more
            members = self.members()
            if not members:
                break
            ended.update(process.pid for process in members)
            for process in members:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            psutil.wait_procs(members, timeout=1)
            for process in members:
                with suppress(ChildProcessError):
                    os.waitpid(process.pid, os.WNOHANG)
        return ended
