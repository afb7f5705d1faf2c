"""Petastorm's batch reader over plain parquet, which needs no Spark; from S3 through s3fs."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem
from petastorm import TransformSpec, make_batch_reader
from petastorm.pytorch import DataLoader
from pyarrow.filesystem import DaskFileSystem
from torch.utils import data

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.seeding import seed_for
from loaderbench.loaders.streams import Streamed, own_shards, shards_of_rank
from loaderbench.loaders.transforms import Item, Pipeline
from loaderbench.loaders.tuned_transforms import Stored


class _Filesystem(DaskFileSystem):
    """One of fsspec's filesystems as one of pyarrow's old kind, which the library needs."""

    def __init__(self, location: Location) -> None:
        # It opens a shard anew for each row group, so reading ahead would fetch the rest again.
        options = {"endpoint_url": location.endpoint, "default_cache_type": "none"}
        self.fs = fsspec.filesystem("s3", **options) if location.on_s3 else LocalFileSystem()
        self.isdir, self.isfile = self.fs.isdir, self.fs.isfile


def _shards(location: Location) -> list[str]:
    """Their paths, which are no file:// URLs, since it would cut those at a "#" or a "?"."""
    names = (path.rpartition("/")[2] for path in _Filesystem(location).ls(location.url))
    return sorted(f"{location.url}/{name}" for name in names if name.endswith(".parquet"))


@contextmanager
def _reader(location: Location, shards: list[str], **options: Any) -> Iterator[Any]:
    """Ends the reader's threads. Its own context manager would also print a line."""
    reader = make_batch_reader(shards, filesystem=_Filesystem(location), **options)
    try:
        yield reader
    finally:
        reader.stop()
        reader.join()


def _stored(rows: Any) -> Iterator[Stored]:
    return zip(rows.id.tolist(), rows.image, rows.target.tolist(), strict=True)


class _Epoch(data.IterableDataset[Batch]):
    def __init__(self, location: Location, spec: LoadSpec, shards: list[str], index: int) -> None:
        self._location, self._spec, self._index = location, spec, index
        self._shards, self._pipeline = shards_of_rank(shards, spec, index), Pipeline(spec)
        # The library's tables take only numbers and arrays of one shape, so they carry the ids.
        self._items: dict[int, Item] = {}

    def _transform(self, rows: Any) -> Any:
        rows = rows.loc[[self._spec.selects(target) for target in rows.target.tolist()]]
        for stored in _stored(rows):
            self._items[stored[0]] = self._pipeline.from_bytes(*stored)
        return rows

    def _collate(self, rows: list[dict[str, int]]) -> Batch:
        return self._pipeline.collate([self._items.pop(row["id"]) for row in rows])

    def __iter__(self) -> Iterator[Batch]:
        if not self._shards:
            return
        spec = self._spec
        seed_for(spec.seed, [self._index, spec.rank])  # its buffer draws from NumPy's generator
        with _reader(
            self._location,
            self._shards,
            workers_count=max(1, spec.workers),
            seed=random.randrange(1, 2**31),  # it takes 0 for no seed
            transform_spec=TransformSpec(self._transform, removed_fields=["image", "target"]),
        ) as reader:
            yield from DataLoader(reader, spec.batch_size, self._collate, spec.shuffle_buffer)


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._spec, self._epoch = spec, partial(_Epoch, location, spec, _shards(location))

    def epoch(self, index: int) -> Iterable[Batch]:
        if self._spec.exported:
            return iter(data.DataLoader(self._epoch(index), batch_size=None, num_workers=1))
        return iter(self._epoch(index))


def _read(location: Location, shards: list[str]) -> Iterator[Stored]:
    with _reader(location, shards, workers_count=1, shuffle_row_groups=False) as reader:
        for rows in reader:
            yield from _stored(rows)


def _readers(location: Location, spec: LoadSpec, shards: list[str], epoch: int) -> list[Any]:
    return [_read(location, own) for own in own_shards(shards, spec, epoch)]


class TunedLoader(Streamed):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(spec, partial(_readers, location, spec, _shards(location)))


class GpuLoader(OnGpu):
    reader = TunedLoader
