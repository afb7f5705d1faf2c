"""Opens any kind of S3 storage for the length of a job."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import psutil

from loaderbench.harness.storage.link import running_link
from loaderbench.harness.storage.minio import BUCKET, running_minio
from loaderbench.model.protocol import Counters
from loaderbench.model.storages import LinkSettings, Storage
from loaderbench.storage.s3 import DEFAULT_REGION, S3, explained, s3_for_loaders
from loaderbench.system.process_tree import cpu_seconds


class Connection(NamedTuple):
    s3: S3
    direct: S3  # the same, but past any emulated link
    root: str  # s3://bucket/prefix, under which we may write
    counters: Callable[[], Counters] = dict


@contextmanager
def connect(storage: Storage, minio_folder: Path, seed: int = 0) -> Iterator[Connection]:
    with explained(storage), ExitStack() as servers:
        if storage.s3:
            s3 = s3_for_loaders(storage)
            connection = Connection(s3, s3, f"{storage.s3.rstrip('/')}/loaderbench")
        else:
            connection = servers.enter_context(_our_minio(minio_folder))
        if storage.emulate:
            connection = servers.enter_context(_behind_link(connection, storage.emulate, seed))
        yield connection


@contextmanager
def _our_minio(folder: Path) -> Iterator[Connection]:
    (folder / BUCKET).mkdir(parents=True, exist_ok=True)
    with running_minio(folder) as server:
        process = psutil.Process(server.pid)

        def counters() -> Counters:
            traffic = server.traffic()
            return {
                **traffic,
                **{f"store_{name}": value for name, value in traffic.items()},
                "store_cpu_s": cpu_seconds(process),
                "store_disk_read_bytes": process.io_counters().read_bytes,
            }

        s3 = S3(server.endpoint, DEFAULT_REGION, server.access_key, server.secret_key)
        yield Connection(s3, s3, f"s3://{BUCKET}", counters)


@contextmanager
def _behind_link(minio: Connection, settings: LinkSettings, seed: int) -> Iterator[Connection]:
    port = int(str(minio.s3.endpoint).rpartition(":")[2])
    with running_link(settings, port, seed) as link:
        process = psutil.Process(link.pid)

        def counters() -> Counters:
            """The link's counts stand, since planted faults never reach MinIO."""
            seen, served = link.counters(), minio.counters()
            return served | seen | {"store_cpu_s": served["store_cpu_s"] + cpu_seconds(process)}

        far = replace(minio.s3, endpoint=f"http://127.0.0.1:{link.port}")
        yield minio._replace(s3=far, counters=counters)
