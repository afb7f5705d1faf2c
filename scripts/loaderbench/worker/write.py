"""The scenario of an ingestion: writes one format, then proves it.

It is timed until `syncfs` returns, less the time to fetch the samples. Raw mode writes 32 images in
rotation, which no format gains by. Nothing is compressed unless the library insists.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.formats.contract import Sample, Samples
from loaderbench.model.protocol import Verdict
from loaderbench.model.records import Status
from loaderbench.model.store import StoredDataset
from loaderbench.model.writes import WriteTask, WriteTimes
from loaderbench.system.linux import flush_filesystem
from loaderbench.worker.adapters import import_library
from loaderbench.worker.channel import Channel, blame_library
from loaderbench.worker.source_samples import SourceSamples


def load(task: WriteTask) -> None:
    import_library("formats", None if task.spec.plugin else task.spec.format)


def run(task: WriteTask, channel: Channel) -> WriteTimes:
    writer = import_library("formats", task.spec.format, task.spec.plugin)
    folder, dataset = task.folder, StoredDataset(task.dataset)
    samples = SourceSamples(dataset, task.samples, task.raw_pool, channel.progress)
    for _sample in samples:  # into the page cache, so that no writer works while we wait on a disk
        pass
    flush_filesystem(folder)  # what others wrote must not count as ours
    read_before = samples.read_s

    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")  # restarts the kernel's peak of our RSS
    channel.mark()
    started = time.perf_counter()
    with blame_library("writing"):
        writer.write(samples, folder)
    written = time.perf_counter()
    flush_filesystem(folder)
    flushed = time.perf_counter()
    channel.mark()

    source_read_s = samples.read_s - read_before
    measured = WriteTimes(
        source_bytes=samples.total_bytes,
        write_s=flushed - started - source_read_s,
        flush_s=flushed - written,
        source_read_s=source_read_s,
        peak_rss_bytes=_own_peak_rss_bytes(),
    )
    prove(read_back(writer, folder, samples.raw), samples)
    return measured


def _own_peak_rss_bytes() -> int:
    """This process's exact peak, since the runner's samples can miss a short write."""
    found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 if found else 0


def read_back(writer: Any, folder: Path, raw: bool) -> Iterator[Sample]:
    with blame_library("reading back"):
        yield from writer.read(folder, raw)


def prove(stored: Iterator[Sample], samples: Samples) -> None:
    seen = bytearray(len(samples))
    for sample_id, image, target in stored:
        if not 0 <= sample_id < len(samples) or seen[sample_id]:
            raise Verdict(Status.INVALID, f"id {sample_id} is unknown or stored twice")
        seen[sample_id] = True
        given = samples[sample_id]
        if not (np.array_equal(image, given.image) if samples.raw else image == given.image):
            raise Verdict(Status.INVALID, f"the image of id {sample_id} is stored with other bytes")
        if target != given.target:
            raise Verdict(Status.INVALID, f"id {sample_id} is stored with another target")
    if missing := seen.count(0):
        raise Verdict(Status.INVALID, f"{missing:,} samples are not stored, as id {seen.index(0)}")
