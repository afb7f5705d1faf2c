"""Watches the memory that each process of a loader has to itself."""

import os
import re
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from loaderbench.model.diagnoses import Finding

INTERVAL_S, TIME_SHARE, WATCHED = 0.1, 0.04, 3
FEWEST_READINGS = 12
Measure = tuple[str, str]  # a file of /proc, and a line of it
ALLOCATED = "status", "RssAnon"
# Also rises as a fork copies its parent's pages, but takes milliseconds to read.
PRIVATE = "smaps_rollup", "Private_Dirty"
LEAST_GROWTH, RUNAWAY = 24e6, 1e9  # bytes
OUR_NOTES_BYTES = 200  # more than the timer keeps of a batch


def _workers() -> list[int]:
    """The other processes of our session, which the runner made for us alone."""
    found, session = [], os.getsid(0)
    for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        with suppress(OSError):
            if pid != os.getpid() and os.getsid(pid) == session:
                found.append(pid)
    return sorted(found)


def _bytes_of(pid: int, measure: Measure) -> int | None:
    with suppress(OSError):
        found = re.search(rf"{measure[1]}:\s*(\d+)", Path(f"/proc/{pid}/{measure[0]}").read_text())
        return 1024 * int(found[1]) if found else None
    return None


class MemoryWatch:
    def __init__(self) -> None:
        self._series: dict[tuple[int, Measure], list[tuple[int, int]]] = {}  # samples, bytes
        self._due = dict.fromkeys((ALLOCATED, PRIVATE), 0.0)

    def read(self, samples: int, batches: int) -> None:
        for measure, due in self._due.items():
            if (started := time.monotonic()) >= due:
                workers = _workers()[-WATCHED:]
                for pid in [os.getpid(), *workers] if measure == ALLOCATED else workers[-1:]:
                    if size := _bytes_of(pid, measure):
                        size -= OUR_NOTES_BYTES * batches if pid == os.getpid() else 0
                        self._series.setdefault((pid, measure), []).append((samples, size))
                pause_s = max(INTERVAL_S, (time.monotonic() - started) / TIME_SHARE)
                self._due[measure] = started + pause_s

    def has_seen_enough(self, has_workers: bool) -> bool:
        lives = (
            len(v) for (pid, _), v in self._series.items() if (pid != os.getpid()) == has_workers
        )
        return max(lives, default=0) >= FEWEST_READINGS

    def is_suspect(self) -> bool:
        """Whether watching as long again might show a fault."""
        return bool(self._growing(LEAST_GROWTH / 2, FEWEST_READINGS // 2))

    def is_running_away(self) -> bool:
        """Whether going on might exhaust the machine's memory."""
        return bool(self._growing(RUNAWAY))

    def findings(self) -> list[Finding]:
        return [
            Finding(
                True,
                f"The memory of {'the main process' if pid == os.getpid() else 'a worker'} keeps "
                f"growing: by {growth / 1e6:,.0f} MB in {samples:,} samples, without an end.",
                "Keep nothing from one sample to the next, or bound the cache that does. Hold the "
                "list of samples in a NumPy array and not in Python lists or dicts, which each "
                "worker copies as it touches them.",
            )
            for pid, growth, samples in sorted(self._growing(), key=lambda each: -each[1])[:1]
        ]

    def _growing(
        self, least: float = LEAST_GROWTH, readings: int = FEWEST_READINGS
    ) -> list[tuple[int, int, int]]:
        """Finds the processes that grow, by their lowest reading in each sixth of the time.

        The first sixth is warm-up.
        """
        found = []
        for (pid, _measure), series in self._series.items():
            if (count := len(series)) >= readings:
                sixths = (series[n * count // 6 : (n + 1) * count // 6] for n in range(1, 6))
                lows = [min(each, key=lambda reading: reading[1]) for each in sixths]
                growth, steps = lows[-1][1] - lows[0][1], pairwise(lows)
                if growth > least and all(b[1] - a[1] > growth / 16 for a, b in steps):
                    found.append((pid, growth, lows[-1][0] - lows[0][0]))
        return found
