"""Squirrel's store: shards of MessagePack records, which it always gzips."""

from collections.abc import Iterator
from pathlib import Path

from squirrel.driver import MessagepackDriver

from loaderbench.formats.contract import Sample, Samples


def write(samples: Samples, folder: Path) -> None:
    store = MessagepackDriver(str(folder)).store
    for number, ids in enumerate(samples.shards()):
        store.set([samples[sample_id]._asdict() for sample_id in ids], key=f"{number:06}")


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for stored in MessagepackDriver(str(folder)).get_iter(max_workers=1):
        yield Sample(**stored)
