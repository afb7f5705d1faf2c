"""The scenario of "copy first": brings a staged format to the local disk."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import boto3
from boto3.s3.transfer import BaseSubscriber, TransferConfig, create_transfer_manager
from botocore.config import Config

from loaderbench.model.plain import Document
from loaderbench.model.storages import FetchTask
from loaderbench.system.linux import files_under
from loaderbench.worker.channel import Channel, blame_library
from loaderbench_runtime.location import Location, split_s3_url

CONNECTIONS = 32


def run(task: FetchTask, channel: Channel) -> float:
    location, folder = task.location, task.folder
    channel.mark()
    started = time.perf_counter()
    with blame_library("copying to the local disk"):
        (_download if location.on_s3 else _copy)(location, folder, channel)
    elapsed_s = time.perf_counter() - started
    channel.mark()
    return elapsed_s


class _Transfer(BaseSubscriber):
    def __init__(self, listed: Document, channel: Channel) -> None:
        self._listed, self._channel = listed, channel

    def on_queued(self, future: Any, **_others: Any) -> None:
        # Known from the listing, which spares a HEAD request for each object.
        future.meta.provide_transfer_size(self._listed["Size"])
        future.meta.provide_object_etag(self._listed["ETag"])

    def on_progress(self, **_others: Any) -> None:
        self._channel.progress()


def _download(location: Location, folder: Path, channel: Channel) -> None:
    """What `aws s3 sync` does, with more connections than its default of 10."""
    client = boto3.client(
        "s3",
        location.region,
        endpoint_url=location.endpoint,
        config=Config(max_pool_connections=CONNECTIONS),
    )
    bucket, prefix = split_s3_url(f"{location.url}/")
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    with create_transfer_manager(client, TransferConfig(max_concurrency=CONNECTIONS)) as manager:
        transfers = []
        for stored in (each for page in pages for each in page.get("Contents", [])):
            path = folder / stored["Key"].removeprefix(prefix)
            path.parent.mkdir(parents=True, exist_ok=True)
            subscribers = [_Transfer(stored, channel)]
            transfers.append(manager.download(bucket, stored["Key"], str(path), None, subscribers))
        for transfer in transfers:
            transfer.result()


def _copy(location: Location, folder: Path, channel: Channel) -> None:
    def copy_file(path: Path) -> None:
        target = folder / path.relative_to(location.url)
        target.parent.mkdir(parents=True, exist_ok=True)
        with path.open("rb") as source, target.open("wb") as output:
            while output.write(source.read(2**23)):
                channel.progress()

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(copy_file, files_under(Path(location.url))))
