"""WebDataset streaming tar shards; from S3 through boto3."""

import json
import os
import random
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

import boto3
import webdataset as wds

from loaderbench.formats.tar import image_in, target_in
from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.data_loader import data_loader
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.streams import Streamed, own_shards
from loaderbench.loaders.transforms import Item, Pipeline
from loaderbench.loaders.tuned_transforms import Stored
from loaderbench.model.in_place import by_file, bytes_read, read_rows
from loaderbench_runtime.location import split_s3_url


@cache
def _s3_client(location: Location, _pid: int) -> Any:
    """A client for each process, since its connections must not cross a fork."""
    return boto3.client("s3", endpoint_url=location.endpoint, region_name=location.region)


class _Shards:
    """The shards to read: ours, or the start of each of the user's, whose keys may be any."""

    def __init__(self, location: Location) -> None:
        self._location = location
        rows = read_rows(location.index) if location.index else []
        self._in_place, self._ends = by_file(rows), bytes_read(rows)
        self._scheme = scheme = f"shard{id(self)}"
        self.__setstate__({})
        names = list(self._in_place) or json.load(self._open("shards.json"))
        self._names: dict[str, str] = {
            f"{scheme}:{number}": name for number, name in enumerate(names)
        }
        self.urls = list(self._names)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The library has no handler for S3, and reads "#", "?" or "{" in a path as syntax."""
        vars(self).update(state)
        wds.gopen_schemes[self._scheme] = lambda url, *_args, **_options: self._open(
            self._names[url]
        )

    def _open(self, name: str) -> Any:
        path, end = f"{self._location.url}/{name}", self._ends.get(name)
        if not self._location.on_s3:
            return _Start(open(path, "rb"), end) if end else open(path, "rb")
        client, (bucket, key) = _s3_client(self._location, os.getpid()), split_s3_url(path)
        part = {"Range": f"bytes=0-{end - 1}"} if end else {}
        return client.get_object(Bucket=bucket, Key=key, **part)["Body"]

    def samples(self, stream: Iterable[dict[str, Any]]) -> Iterator[Stored]:
        for each in stream:
            if not self._in_place:
                yield each["__key__"], image_in(each), target_in(each)
            elif known := self._in_place[self._names[each["__url__"]]].get(each["__key__"]):
                sample_id, row = known
                yield sample_id, each[row.field], row.target


class _Start:
    def __init__(self, file: Any, length: int) -> None:
        self._file, self._length, self.close = file, length, file.close

    def read(self, size: int) -> bytes:
        return self._file.read(min(size, self._length - self._file.tell()))


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._spec, self._pipeline, self._shards = spec, Pipeline(spec), _Shards(location)

    def _prepare(self, stored: Stored) -> Item:
        return self._pipeline.from_bytes(*stored)

    def _of_this_rank(self, shards: Iterable[Any]) -> Iterator[Any]:
        """As split_by_node, which knows no group of ranks."""
        return islice(shards, self._spec.rank, None, self._spec.ranks)

    def _is_selected(self, stored: Stored) -> bool:
        return self._spec.selects(stored[2])

    def epoch(self, index: int) -> Iterable[Batch]:
        # A seeded dataset repeats its shard order in fresh workers, so each epoch has its own seed.
        rng = random.Random(f"{self._spec.seed}/{index}")
        urls = rng.sample(self._shards.urls, len(self._shards.urls))
        # empty_check would make a worker without a shard an error.
        dataset = wds.WebDataset(
            urls, shardshuffle=False, nodesplitter=self._of_this_rank, empty_check=False
        ).compose(self._shards.samples)
        if self._spec.classes is not None:
            dataset = dataset.select(self._is_selected)
        items = dataset.shuffle(self._spec.shuffle_buffer, rng=rng).map(self._prepare)
        return iter(data_loader(items, self._spec, self._pipeline))


def _readers(location: Location, spec: LoadSpec, shards: _Shards, epoch: int) -> list[Any]:
    if location.on_s3:  # boto3 cannot make clients in several threads at once
        _s3_client(location, os.getpid())
    return [
        wds.DataPipeline(wds.SimpleShardList(urls), wds.tarfile_to_samples(), shards.samples)
        for urls in own_shards(shards.urls, spec, epoch)
    ]


class TunedLoader(Streamed):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(spec, partial(_readers, location, spec, _Shards(location)))


class GpuLoader(OnGpu):
    reader = TunedLoader
