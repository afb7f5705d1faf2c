"""What the machine's cores and a job's processes have been used for."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from loaderbench.system.limits import usable_cores
from loaderbench.system.process_tree import cpu_seconds

SHORTEST_S = 2  # the kernel's counters are too coarse to show other programs in less


class Counters(NamedTuple):
    moment: float
    idle_s: float
    busy_s: float
    job_s: float  # an ended worker's CPU time is in its parent's counters
    own_s: float
    rss_bytes: int


class Load(NamedTuple):
    """Mean numbers of cores."""

    idle: float = 0
    job: float = 0
    foreign: float = 0


def read_counters(with_job: bool) -> Counters:
    """Finding the job's processes takes a millisecond or more."""
    times = psutil.cpu_times(percpu=True)
    ours = [times[core] for core in os.sched_getaffinity(0) if core < len(times)]
    job_s, rss_bytes = 0.0, 0
    for process in psutil.Process().children(recursive=True) if with_job else ():
        with suppress(psutil.Error), process.oneshot():
            job_s, rss_bytes = job_s + cpu_seconds(process), rss_bytes + process.memory_info().rss
    idle_s = sum(each.idle + each.iowait for each in ours)
    busy_s = sum(each.user + each.nice + each.system for each in ours)
    own_s = cpu_seconds(psutil.Process())
    return Counters(time.monotonic(), idle_s, busy_s, job_s, own_s, rss_bytes)


def load_between(first: Counters, last: Counters) -> Load:
    seconds, idle_s, busy_s, job_s, own_s, _bytes = (
        b - a for a, b in zip(first, last, strict=True)
    )
    if seconds <= 0:
        return Load()
    # A container's quota may leave fewer cores than stand idle.
    allowed = usable_cores() - min(busy_s / seconds, usable_cores() - 1)
    foreign = max(0, busy_s - job_s - own_s) / max(SHORTEST_S, seconds)
    return Load(max(0, min(idle_s / seconds, allowed)), job_s / seconds, foreign)
