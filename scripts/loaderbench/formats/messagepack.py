"""Squirrel's store: shards of MessagePack records, which it always gzips."""

from collections.abc import Iterator
from pathlib import Path

from fsspec.implementations.local import LocalFileSystem
from squirrel.driver import MessagepackDriver
from squirrel.serialization import MessagepackSerializer

from loaderbench.formats.contract import Sample, Samples, keep_shard


def write(samples: Samples, folder: Path) -> None:
    for number, ids in enumerate(samples.shards()):
        _write_shard(samples, folder, number, ids)


def _write_shard(samples: Samples, folder: Path, number: int, ids: range) -> None:
    # The store's own `set` does just this, but wants the whole shard in a list.
    shard = (samples[sample_id]._asdict() for sample_id in ids)
    MessagepackSerializer.serialize_shard_to_file(
        shard, f"{folder}/{number:06}.gz", LocalFileSystem()
    )


def as_shard(folder: Path, number: int) -> None:
    keep_shard(folder, {"000000.gz": f"{number:06}.gz"})


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for stored in MessagepackDriver(str(folder)).get_iter(max_workers=1):
        yield Sample(**stored)
