"""Follows the memory that processes have to themselves, and tells growth from levelling off."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

INTERVAL_S, FEWEST_READINGS, MOST_READINGS, MOST_SERIES = 0.1, 12, 512, 16
Measure = tuple[str, str]  # a file of /proc, and a line of it
ALLOCATED = "status", "RssAnon"
# Also rises as a fork copies its parent's pages, but takes milliseconds to read.
PRIVATE = "smaps_rollup", "Private_Dirty"


class Growth(NamedTuple):
    bytes: int
    samples: int


class _Series:
    """Readings of samples and bytes, which are thinned out as they become many."""

    def __init__(self) -> None:
        self.readings: list[tuple[int, int]] = []
        self._offered, self._every = 0, 1

    def add(self, samples: int, size: int) -> None:
        self._offered += 1
        if self._offered % self._every == 0:
            self.readings.append((samples, size))
        if len(self.readings) >= MOST_READINGS:
            self.readings, self._every = self.readings[::2], 2 * self._every


class MemoryGrowth:
    def __init__(self) -> None:
        self._series: dict[tuple[int, Measure], _Series] = {}
        self._due = dict.fromkeys((ALLOCATED, PRIVATE), 0.0)

    def read(self, pids: Sequence[int], samples: int, time_share: float) -> None:
        """Reads what is due, within a share of the time. The last process is followed as a fork."""
        for measure, due in self._due.items():
            if (started := time.monotonic()) >= due:
                for pid in pids if measure == ALLOCATED else pids[-1:]:
                    if size := _bytes_of(pid, measure):
                        series = self._series.pop((pid, measure), None) or _Series()
                        self._series[pid, measure] = series
                        series.add(samples, size)
                pause_s = max(INTERVAL_S, (time.monotonic() - started) / time_share)
                self._due[measure] = started + pause_s
        while len(self._series) > MOST_SERIES:
            del self._series[next(iter(self._series))]

    def has_a_trend(self) -> bool:
        return any(each.readings[FEWEST_READINGS:] for each in self._series.values())

    def growing(self, least: float) -> Growth | None:
        """The process that grows most, by its lowest reading in each sixth of the time.

        The first sixth is warm-up. Growth that has fallen to half its mean is levelling off.
        """
        found = []
        for (_pid, measure), series in self._series.items():
            if measure == ALLOCATED and (count := len(series.readings)) >= FEWEST_READINGS:
                sixths = (
                    series.readings[n * count // 6 : (n + 1) * count // 6] for n in range(1, 6)
                )
                lows = [min(each, key=lambda reading: reading[1]) for each in sixths]
                steps = [later[1] - earlier[1] for earlier, later in pairwise(lows)]
                last_step = series.readings[-1][1] - lows[-1][1]
                growth = sum(steps)
                keeps_on = min(steps) > growth / 16 and steps[-1] + last_step > growth / 4
                if growth > least and keeps_on:
                    found.append(Growth(growth, lows[-1][0] - lows[0][0]))
        return max(found, key=lambda each: each.bytes, default=None)

    def copied_bytes(self) -> int:
        """The most that a fork has copied of its parent's memory, apart from what it allocated."""
        copied = [0]
        for (pid, measure), series in self._series.items():
            if measure == PRIVATE and (pid, ALLOCATED) in self._series:
                allocated = self._series[pid, ALLOCATED].readings
                copied.append(series.readings[-1][1] - (allocated[-1][1] - allocated[0][1]))
        return max(copied)


def _bytes_of(pid: int, measure: Measure) -> int | None:
    with suppress(OSError):
        found = re.search(rf"{measure[1]}:\s*(\d+)", Path(f"/proc/{pid}/{measure[0]}").read_text())
        return 1024 * int(found[1]) if found else None
    return None
