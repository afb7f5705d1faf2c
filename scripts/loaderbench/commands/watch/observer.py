"""Follows a running job from outside: its events, its workers' memory and the idle cores."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from loaderbench.analysis.job.loaders import Loader
from loaderbench.analysis.job.tally import JobTally, LoaderTally
from loaderbench.commands.watch.journals import Journals
from loaderbench.harness.process.tree import cpu_seconds
from loaderbench.model import faults
from loaderbench.model.faults import Finding
from loaderbench.system.limits import usable_cores
from loaderbench.system.memory_growth import Growth, MemoryGrowth

MEMORY_TIME_SHARE, MEMORY_INTERVAL_S = 0.002, 0.25
SHORTEST_LOAD_S = 2  # the kernel's counters are too coarse for less
LEAST_GROWTH, SURE_GROWTH = 100e6, 2e9  # bytes
SHORTEST_HANG_S, HANG_TIMES_LONGEST_WAIT = 10, 10


class Observer:
    def __init__(self, folder: Path, most_steps: int | None, compares: bool = False) -> None:
        """If the job `compares` turns with and without `faster`, other programs' load is noted."""
        self._compares, self._foreign_s = compares, list[float]()
        self.tally, self._journals = JobTally(time.monotonic(), most_steps), Journals(folder)
        self._memory: dict[LoaderTally, MemoryGrowth] = {}
        self._cpu: list[tuple[float, float, float]] = []  # at the first batch, and at the latest
        self._batches, self._memory_due, self.ended = 0, 0.0, 0.0

    def update(self) -> None:
        for process, event in self._journals.new_events():
            self.tally.add(process, event)
        self.ended = time.monotonic()
        if self.ended < self._memory_due:
            return
        self._memory_due, firsts = self.ended + MEMORY_INTERVAL_S, self._first_ranks()
        if (batches := sum(each.batches for each in firsts)) > self._batches:
            self._batches = batches
            self._cpu[1:] = [(self.ended, *_idle_and_busy_s())]
            if self._compares:
                self._foreign_s[1:] = [self._cpu[-1][2] - _own_cpu_s()]
            for tally in firsts:
                if tally.start.workers:
                    memory = self._memory.setdefault(tally, MemoryGrowth(MEMORY_TIME_SHARE))
                    memory.read(lambda: list(tally.pids.values())[:2], tally.samples)  # noqa: B023

    def _first_ranks(self) -> list[LoaderTally]:
        return [ranks[0] for ranks in self.tally.loaders().values()]

    def idle_cores(self) -> float:
        """While the job read batches. A container's quota may leave fewer than stand idle."""
        if len(self._cpu) < 2:
            return 0
        seconds, idle_s, busy_s = (b - a for a, b in zip(*self._cpu, strict=True))
        return max(
            0, min(idle_s / seconds, usable_cores() - min(busy_s / seconds, usable_cores() - 1))
        )

    def foreign_cores(self) -> float:
        """Those that other programs kept busy while the job read batches."""
        if len(self._foreign_s) < 2:
            return 0
        seconds = self._cpu[1][0] - self._cpu[0][0]
        return max(0, self._foreign_s[1] - self._foreign_s[0]) / max(SHORTEST_LOAD_S, seconds)

    def findings(self, loaders: list[Loader]) -> Iterator[Finding]:
        for loader in loaders:
            for finding in (*self._memory_findings(loader.first), *self._hangs(loader)):
                yield replace(finding, loader=loader.name)

    def _memory_findings(self, tally: LoaderTally) -> Iterator[Finding]:
        if not (memory := self._memory.get(tally)):
            return
        copied, name = memory.copied_bytes(0), tally.dataset.long_list
        # The pages that the model writes count for a lone worker, which has the old ones to itself.
        if name and copied > faults.LEAST_COPIED_BYTES and tally.start.workers > 1:
            yield faults.LIST_COPIED.found(megabytes=copied / 1e6, name=name)
        elif growth := memory.growing(LEAST_GROWTH):
            yield faults.MEMORY_GROWS.found(
                _is_no_cache(growth, tally),
                who="a worker",
                megabytes=growth.bytes / 1e6,
                samples=growth.samples,
            )

    def _hangs(self, loader: Loader) -> Iterator[Finding]:
        for tally, asked in self.tally.unanswered():
            least_s = max(SHORTEST_HANG_S, HANG_TIMES_LONGEST_WAIT * tally.longest_wait_s)
            if tally in loader.ranks and (seconds := self.ended - asked) > least_s:
                yield faults.HANGS.found(samples=tally.samples, seconds=seconds, where="")
                return


def _is_no_cache(growth: Growth, tally: LoaderTally) -> bool:
    """A cache of the samples would have been full after an epoch in each worker, or two."""
    epoch_samples = tally.samples / tally.epochs
    return growth.bytes > SURE_GROWTH or growth.samples > 2 * tally.start.workers * epoch_samples


def _own_cpu_s() -> float:
    """The CPU time of this process and the job. An ended worker's is in its parent's counters."""
    spent, own = 0.0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.Error):
            spent += cpu_seconds(process)
    return spent


def _idle_and_busy_s() -> tuple[float, float]:
    times = psutil.cpu_times(percpu=True)
    ours = [times[core] for core in os.sched_getaffinity(0) if core < len(times)]
    return sum(e.idle + e.iowait for e in ours), sum(e.user + e.nice + e.system for e in ours)
