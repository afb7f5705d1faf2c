"""WebDataset streaming tar shards; from S3 through boto3."""

import json
import os
import random
from collections.abc import Iterable
from functools import cache
from typing import Any

import boto3
import webdataset as wds

from loaderbench.loaders.contract import SHUFFLE_BUFFER, Batch, LoadSpec, Location, split_s3_url
from loaderbench.loaders.data_loader import data_loader
from loaderbench.loaders.streams import Streamed, own_shards
from loaderbench.loaders.transforms import Item, Pipeline
from loaderbench.loaders.tuned_transforms import Stored


@cache
def _s3_client(location: Location, _pid: int) -> Any:
    """One per process: a client's connections must not cross a fork."""
    return boto3.client("s3", endpoint_url=location.endpoint, region_name=location.region)


def _target(stored: dict[str, Any]) -> str:
    return stored["txt" if "txt" in stored else "cls"].decode()


def _shard_urls(location: Location) -> list[str]:
    def open_shard(url: str, *_args: Any, **_options: Any) -> Any:
        path = f"{location.url}/{url.removeprefix('shard:')}"
        if not location.on_s3:
            return open(path, "rb")
        bucket, key = split_s3_url(path)
        return _s3_client(location, os.getpid()).get_object(Bucket=bucket, Key=key)["Body"]

    # The library has no handler for S3, and reads "#", "?" or "{" in a path as syntax.
    wds.gopen_schemes["shard"] = open_shard
    return [f"shard:{name}" for name in json.load(open_shard("shard:shards.json"))]


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._spec, self._pipeline, self._urls = spec, Pipeline(spec), _shard_urls(location)

    def _prepare(self, stored: dict[str, Any]) -> Item:
        return self._pipeline.from_bytes(stored["__key__"], stored["jpg"], _target(stored))

    def epoch(self, index: int) -> Iterable[Batch]:
        # A seeded dataset repeats its shard order in fresh workers, so each epoch has its own seed.
        rng = random.Random(f"{self._spec.seed}/{index}")
        urls = rng.sample(self._urls, len(self._urls))
        # empty_check would make a worker without a shard an error.
        dataset = wds.WebDataset(
            urls, shardshuffle=False, nodesplitter=wds.split_by_node, empty_check=False
        )
        if self._spec.classes is not None:
            dataset = dataset.select(lambda stored: self._spec.selects(_target(stored)))
        items = dataset.shuffle(SHUFFLE_BUFFER, rng=rng).map(self._prepare)
        return iter(data_loader(items, self._spec, self._pipeline))


class TunedLoader(Streamed):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        urls = _shard_urls(location)

        def open_readers(epoch: int) -> list[Iterable[Stored]]:
            if location.on_s3:  # boto3 cannot make clients in several threads at once
                _s3_client(location, os.getpid())
            return [
                wds.DataPipeline(
                    wds.SimpleShardList(shards),
                    wds.tarfile_to_samples(),
                    wds.map(lambda stored: (stored["__key__"], stored["jpg"], _target(stored))),
                )
                for shards in own_shards(urls, spec, epoch)
            ]

        super().__init__(spec, open_readers)
