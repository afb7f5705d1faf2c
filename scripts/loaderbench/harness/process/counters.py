"""Cumulative counters, read at a worker's marks. Their differences describe an epoch or a write."""

import time

import psutil

from loaderbench.model.protocol import Counters
from loaderbench.system.process_tree import ProcessTree


def read_counters(tree: ProcessTree) -> Counters:
    cpu = psutil.cpu_times()
    return {
        **tree.usage()._asdict(),
        "time_s": time.monotonic(),
        "harness_cpu_s": time.process_time(),
        # Interrupt time is left out: it is the trial's own disk and loopback traffic.
        "machine_cpu_s": cpu.user + cpu.nice + cpu.system + cpu.steal,
    }


def between(first: Counters, last: Counters) -> Counters:
    return {name: last[name] - first[name] for name in first.keys() & last.keys()}


def foreign_cores(spent: Counters) -> float:
    """The mean number of cores that anything but the worker, its store and its runner kept busy."""
    ours = spent["cpu_s"] + spent["harness_cpu_s"] + spent.get("store_cpu_s", 0)
    return max(0.0, spent["machine_cpu_s"] - ours) / spent["time_s"]
