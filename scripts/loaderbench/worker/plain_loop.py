"""The scenario of the plain loop: whole epochs from the prepared dataset, in one process."""

import time

from loaderbench.model.references import DecodeTask
from loaderbench.model.store import ENCODED, StoredDataset
from loaderbench.worker.channel import Channel
from loaderbench.workloads.medium import medium_named

WINDOW_S = 1


def run(task: DecodeTask, channel: Channel) -> float:
    index, epoch = StoredDataset(task.dataset).index, medium_named(task.medium).plain_loop
    epoch(task.dataset / ENCODED, index.offset, index.length)  # into the page cache
    samples, started = 0, time.monotonic()
    while (elapsed := time.monotonic() - started) < WINDOW_S:
        samples += epoch(task.dataset / ENCODED, index.offset, index.length)
    return samples / elapsed
