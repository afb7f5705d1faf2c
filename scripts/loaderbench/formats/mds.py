"""Mosaic Streaming's MDS shards."""

import math
from collections.abc import Iterator
from pathlib import Path

from streaming import LocalDataset, MDSWriter

from loaderbench.formats.contract import Sample, Samples

HEADER_BYTES = 1024


def write(samples: Samples, folder: Path) -> None:
    columns = {
        "id": "int",
        "image": "ndarray:uint8" if samples.raw else "bytes",  # "jpeg" would encode it again
        "target": "str" if samples.text_targets else "int",
    }
    # It cuts by size alone, so the number of shards is about that of the other formats.
    share = math.ceil(samples.total_bytes / len(samples.shards()))
    limit = share + samples.largest_bytes + HEADER_BYTES
    with MDSWriter(out=str(folder), columns=columns, size_limit=limit) as writer:
        for sample in samples:
            writer.write(sample._asdict())


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    stored = LocalDataset(str(folder))
    for position in range(len(stored)):
        yield Sample(**stored[position])
