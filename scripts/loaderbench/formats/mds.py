"""Mosaic Streaming's MDS shards."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from streaming import LocalDataset, MDSWriter

from loaderbench.formats.contract import Sample, Samples, keep_shard

HEADER_BYTES = 1024


def write(samples: Samples, folder: Path) -> None:
    columns = {
        "id": "int",
        "image": "ndarray:uint8" if samples.raw else "bytes",  # "jpeg" would encode it again
        "target": "str" if samples.text_targets else "int",
    }
    # It cuts by size alone, so the number of shards is about that of the other formats.
    share = math.ceil(samples.total_bytes / len(samples.shards()))
    limit = share + samples.largest_bytes + HEADER_BYTES if samples.shards()[1:] else None
    with MDSWriter(out=str(folder), columns=columns, size_limit=limit) as writer:
        for sample in samples:
            writer.write(sample._asdict())


def as_shard(folder: Path, number: int) -> Any:
    index = json.loads((folder / "index.json").read_text())
    stored, name = index["shards"][0]["raw_data"], f"shard.{number:05}.mds"
    keep_shard(folder, {stored["basename"]: name})
    stored["basename"] = name
    return index


def write_index(shards: list[Any], folder: Path) -> None:
    joined = shards[0] | {"shards": [each for index in shards for each in index["shards"]]}
    (folder / "index.json").write_text(json.dumps(joined))


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    stored = LocalDataset(str(folder))
    for position in range(len(stored)):
        yield Sample(**stored[position])
