"""LitData's chunks, through the writer that each worker of its `optimize` uses."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from litdata import StreamingDataset
from litdata.streaming import Cache

from loaderbench.formats.contract import Sample, Samples, keep_shard


def write(samples: Samples, folder: Path) -> None:
    cache = Cache(str(folder), chunk_size=max(map(len, samples.shards())))
    for place, sample in enumerate(samples):
        cache[place] = sample._asdict()
    cache.done()
    cache.merge()


def as_shard(folder: Path, number: int) -> Any:
    index = json.loads((folder / "index.json").read_text())
    (chunk,), name = index["chunks"], f"chunk-0-{number}.bin"
    keep_shard(folder, {chunk["filename"]: name})
    chunk["filename"] = name
    return index


def write_index(shards: list[Any], folder: Path) -> None:
    joined = shards[0] | {"chunks": [each for index in shards for each in index["chunks"]]}
    (folder / "index.json").write_text(json.dumps(joined))


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for stored in StreamingDataset(str(folder)):
        yield Sample(**stored)
