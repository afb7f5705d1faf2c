"""The scenario of "decoding alone": whole samples from memory, in a process for each core."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle

from loaderbench.model.media import workload_part
from loaderbench.model.references import DecodeTask
from loaderbench.model.store import StoredDataset
from loaderbench.worker.channel import Channel, blame_library

SAMPLES = 1024  # the first ones, since the stored order is random
WINDOW_S = 1.5


def run(task: DecodeTask, channel: Channel) -> float:
    with blame_library("importing the decoder"):
        workload_part(task.medium, "reference")
    dataset, cores = StoredDataset(task.dataset), len(os.sched_getaffinity(0))
    encoded = [dataset.encoded(each) for each in range(min(len(dataset), max(SAMPLES, cores)))]
    shares = [encoded[core % len(encoded) :: cores] for core in range(cores)]
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"))  # the runner ends it
    return sum(pool.map(partial(_rate, task.medium, time.monotonic() + 0.3), shares))


def _rate(medium: str, opens: float, encoded: list[bytes]) -> float:
    """All processes work in the same window, and warm up until it opens."""
    decode, endless = workload_part(medium, "reference").decode_whole, cycle(encoded)
    while (started := time.monotonic()) < opens:
        decode(next(endless))
    count = 0
    while (elapsed := time.monotonic() - started) < WINDOW_S:
        decode(next(endless))
        count += 1
    return count / elapsed
