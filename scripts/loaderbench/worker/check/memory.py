"""Watches the memory of a loader's processes while it is timed."""

import os
from contextlib import suppress

from loaderbench.model import faults
from loaderbench.model.faults import Finding
from loaderbench.system.memory_growth import FEWEST_READINGS, Growth, MemoryGrowth

TIME_SHARE, WATCHED = 0.04, 3
LEAST_GROWTH, RUNAWAY = 24e6, 1e9  # bytes
OUR_NOTES_BYTES = 200  # more than the timer keeps of a batch


def _processes() -> list[int]:
    """This one, and the latest others of its session, which the runner made for us alone."""
    found, session = [], os.getsid(0)
    for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        with suppress(OSError):
            if pid != os.getpid() and os.getsid(pid) == session:
                found.append(pid)
    return [os.getpid(), *sorted(found)[-WATCHED:]]


class MemoryWatch:
    def __init__(self) -> None:
        self._memory, self._batches = MemoryGrowth(TIME_SHARE), 0

    def read(self, samples: int, batches: int) -> None:
        self._batches = batches
        self._memory.read(_processes, samples)

    def has_seen_enough(self, has_workers: bool) -> bool:
        return any((pid != os.getpid()) == has_workers for pid in self._memory.pids_seen_enough())

    def is_suspect(self) -> bool:
        """Whether watching for longer might show a fault, or that the memory levels off."""
        return bool(self._growing(LEAST_GROWTH / 2, FEWEST_READINGS // 2))

    def is_running_away(self) -> bool:
        """Whether going on might exhaust the machine's memory."""
        return bool(self._growing(RUNAWAY))

    def findings(self, long_list: str) -> list[Finding]:
        copied = self._memory.copied_bytes(os.getpid())
        if long_list and copied > faults.LEAST_COPIED_BYTES:
            return [faults.LIST_COPIED.found(megabytes=copied / 1e6, name=long_list)]
        if not (growth := self._growing(LEAST_GROWTH)):
            return []
        who = "the main process" if growth.pid == os.getpid() else "a worker"
        return [
            faults.MEMORY_GROWS.found(who=who, megabytes=growth.bytes / 1e6, samples=growth.samples)
        ]

    def _growing(self, least: float, readings: int = FEWEST_READINGS) -> Growth | None:
        growth = self._memory.growing(least, readings)
        is_ours = (
            growth
            and growth.pid == os.getpid()
            and growth.bytes < least + OUR_NOTES_BYTES * self._batches
        )
        return None if is_ours else growth
