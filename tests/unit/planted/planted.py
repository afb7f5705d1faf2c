"""A scenario that runs any code, and stages that hang or fork."""

import multiprocessing
import os
import time
from pathlib import Path

from loaderbench.system.linux import die_with_parent
from loaderbench.worker.channel import blame_library


def run(task: str, channel):
    exec(task, {"os": os, "time": time, "channel": channel, "blame_library": blame_library})


def wait_for_a_stuck_child():
    multiprocessing.get_context("fork").Pool(1, die_with_parent).apply(time.sleep, [999])


def _compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sum(range(100_000))
        time.sleep(0.02)


def wait_for_a_busy_child():
    multiprocessing.get_context("fork").Pool(1, die_with_parent).apply(_compute, [8])


def read_slowly():
    for _second in range(8):
        time.sleep(1)
        Path(__file__).read_bytes()


def terminate_forks():
    forks = [
        multiprocessing.get_context("fork").Process(target=time.sleep, args=[9]) for _ in range(30)
    ]
    for fork in forks:
        fork.start()
        fork.terminate()
        fork.join()
    print({fork.exitcode for fork in forks})
