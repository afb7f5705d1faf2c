"""LitData's chunks, through the writer that each worker of its `optimize` uses."""

from collections.abc import Iterator
from pathlib import Path

from litdata import StreamingDataset
from litdata.streaming import Cache

from loaderbench.formats.contract import Sample, Samples


def write(samples: Samples, folder: Path) -> None:
    cache = Cache(str(folder), chunk_size=max(map(len, samples.shards())))
    for sample in samples:
        cache[sample.id] = sample._asdict()
    cache.done()
    cache.merge()


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for stored in StreamingDataset(str(folder)):
        yield Sample(**stored)
