"""Ends a job that has stopped working, wherever it waits. Its workers have the runner for that."""

import faulthandler
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from loaderbench.system.linux import die_with_parent

LEAST_CPU_SHARE = 0.005  # more than a wait that polls
SHORTEST_S = 5  # a job's own pauses, as for a server's start, may pass a smaller stall_s


def start_watchdog(stall_s: float) -> None:
    """A process and no thread, since a hung job may hold the GIL."""
    faulthandler.register(signal.SIGUSR1)
    job = os.getpid()
    if os.fork():
        return
    try:
        die_with_parent()
        _wait_for_a_stall(job, max(stall_s, SHORTEST_S))
        os.kill(job, signal.SIGUSR1)
        time.sleep(0.5)
        print(
            f"loaderbench: this job made no progress for {stall_s:g} s (stall_s), and was ended. "
            "Its log shows where it waited.",
            file=sys.stderr,
            flush=True,
        )
        os.kill(job, signal.SIGKILL)
    finally:
        os._exit(0)


def _wait_for_a_stall(job: int, stall_s: float) -> None:
    """Counts its own sleeps and not the clock, so that a suspended run is no stall."""
    moved, cpu_s, quiet_s = "", 0.0, 0
    while quiet_s < stall_s:
        time.sleep(1)
        now_moved, now_cpu_s = Path(f"/proc/{job}/io").read_text(), _cpu_seconds(job)
        quiet_s += 1
        if now_moved != moved or abs(now_cpu_s - cpu_s) > LEAST_CPU_SHARE * stall_s:
            moved, cpu_s, quiet_s = now_moved, now_cpu_s, 0


def _cpu_seconds(job: int) -> float:
    """Counts the job and its pools, but no server or worker: those have their own sessions.

    It reads /proc, since jobs also run in envs that have no psutil.
    """
    processes, ticks = [job], 0
    for children in Path(f"/proc/{job}/task").glob("*/children"):
        with suppress(OSError):  # the thread has ended
            processes += map(int, children.read_text().split())
    for pid in processes:
        with suppress(OSError):
            if pid != os.getpid() and os.getsid(pid) == os.getsid(job):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                ticks += sum(map(int, fields[11:13]))  # utime and stime
    return ticks / os.sysconf("SC_CLK_TCK")
