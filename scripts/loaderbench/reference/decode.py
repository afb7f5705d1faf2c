"""Decoding alone: whole images from memory by libjpeg-turbo, in a process for each core."""

import multiprocessing
import os
import time
from itertools import cycle
from pathlib import Path

from loaderbench.datasets.store import StoredDataset
from loaderbench.loaders.turbo import decode, whole
from loaderbench.process.host import describe_host
from loaderbench.process.parentage import die_with_parent
from loaderbench.records import Record, now, write_record

IMAGES = 1024  # the first ones, since the stored order is random
WINDOW_S = 1.5


def decode_alone(spec: Record, manifest: Path, output: Path) -> None:
    started, cores = now(), len(os.sched_getaffinity(0))
    dataset = StoredDataset(manifest.parent)
    jpegs = [dataset.image(each) for each in range(min(len(dataset), max(IMAGES, cores)))]
    shares = [jpegs[core % len(jpegs) :: cores] for core in range(cores)]
    with multiprocessing.get_context("fork").Pool(cores, die_with_parent) as pool:
        opens = time.monotonic() + 0.3
        rate = sum(pool.starmap(_rate, [(share, opens) for share in shares], chunksize=1))
    write_record(
        output, {"spec": spec, "samples_per_s": rate, "started": started, "host": describe_host()}
    )


def _rate(jpegs: list[bytes], opens: float) -> float:
    """All processes work in the same window, and warm up until it opens."""
    endless = cycle(jpegs)
    while (started := time.monotonic()) < opens:
        decode(next(endless), whole)
    count = 0
    while (elapsed := time.monotonic() - started) < WINDOW_S:
        decode(next(endless), whole)
        count += 1
    return count / elapsed
