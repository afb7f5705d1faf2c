"""The scenario of "decoding alone": whole samples from memory, in a process for each core.

A transform that is a Python function is timed with it, since no loader can spare that work.
For a medium without a reference of its own, it is the tuned recipe's work.
"""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle
from typing import Any

from loaderbench.model.references import DecodeTask
from loaderbench.model.store import StoredDataset
from loaderbench.system.limits import usable_cores
from loaderbench.worker.channel import Channel, blame_library
from loaderbench.workloads.medium import medium_named
from loaderbench_runtime.batches import parse_target
from loaderbench_runtime.processing import Work
from loaderbench_runtime.speedup.fast_function import tuned_work

SAMPLES = 1024  # the first ones, since the stored order is random
WINDOW_S = 1.5


Encoded = tuple[bytes, Any]  # with its target


def run(task: DecodeTask, channel: Channel) -> float:
    with blame_library("importing the decoder"):
        _work(task)
    dataset, cores = StoredDataset(task.dataset), usable_cores()
    stored = [
        (dataset.encoded(each), parse_target(dataset.index.target[each], task.task))
        for each in range(min(len(dataset), max(SAMPLES, cores)))
    ]
    shares = [stored[core % len(stored) :: cores] for core in range(cores)]
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"))  # the runner ends it
    with blame_library("decoding"):
        return sum(pool.map(partial(_rate, task, time.monotonic() + 0.3), shares))


def _work(task: DecodeTask) -> Callable[[bytes, Any], object]:
    medium = medium_named(task.medium)
    if not task.transform:
        return lambda encoded, _target: medium.decode_whole(encoded, task.decoding)
    steps = medium.processing.steps(task.transform, task.task)
    work = Work(steps, task.task, task.decoder, task.decoding)
    medium.processing.stock(work)  # which imports the decoder
    return tuned_work(medium.processing, work).from_bytes


def _rate(task: DecodeTask, opens: float, stored: list[Encoded]) -> float:
    """One process's rate. All work in the same window, and warm up until it opens."""
    work, endless = _work(task), cycle(stored)
    while (started := time.monotonic()) < opens:
        work(*next(endless))
    count = 0
    while (elapsed := time.monotonic() - started) < WINDOW_S:
        work(*next(endless))
        count += 1
    return count / elapsed
