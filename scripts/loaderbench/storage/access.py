"""Makes a staged format readable for the length of one trial."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from loaderbench.errors import UserError
from loaderbench.loaders.contract import Location
from loaderbench.process.counters import Counters
from loaderbench.process.host import filesystem_type
from loaderbench.process.tree import cpu_seconds
from loaderbench.records import Record, read_record
from loaderbench.storage.minio import REGION, running_minio
from loaderbench.storage.page_cache import evict


@dataclass(frozen=True)
class Access:
    location: Location
    conditions: Record
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    counters: Callable[[], Counters] = dict


@contextmanager
def open_storage(storage: Record, staged: Path) -> Iterator[Access]:
    """`staged` is the record of the job that put the files there."""
    data = (staged.parent / "data").resolve()
    if not data.is_dir():
        raise UserError(f"{data} is gone. Delete {staged} too, and run again.")
    conditions = {"page_cache": evict(data), "filesystem": filesystem_type(data)}
    if storage["kind"] == "local":
        yield Access(Location(str(data)), conditions)
        return
    with running_minio(data) as server:
        store = psutil.Process(server.pid)
        yield Access(
            Location(read_record(staged)["url"], server.endpoint, REGION),
            conditions,
            variables={
                "AWS_ACCESS_KEY_ID": server.access_key,
                "AWS_SECRET_ACCESS_KEY": server.secret_key,
                "AWS_REGION": REGION,
                "AWS_DEFAULT_REGION": REGION,
                "no_proxy": "127.0.0.1",
                "NO_PROXY": "127.0.0.1",
            },
            secrets=(server.secret_key,),
            counters=lambda: {
                "store_cpu_s": cpu_seconds(store),
                "store_disk_read_bytes": store.io_counters().read_bytes,
            },
        )
