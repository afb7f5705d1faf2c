"""Makes a staged format readable for the length of one trial."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.loaders.contract import Location, split_s3_url
from loaderbench.process.counters import Counters
from loaderbench.process.host import filesystem_type
from loaderbench.records import Record, read_record
from loaderbench.storage.connect import connect
from loaderbench.storage.page_cache import evict


@dataclass(frozen=True)
class Access:
    location: Location
    conditions: Record
    variables: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    counters: Callable[[], Counters] = dict
    folder: Path | None = None  # where the files lie, if this machine's page cache holds them


def open_folder(folder: Path) -> Access:
    return Access(Location(str(folder)), _made_cold(folder), folder=folder)


@contextmanager
def open_storage(storage: Record, staged: Path, seed: int) -> Iterator[Access]:
    """`staged` is the record of the job that put the files there."""
    record = read_record(staged)
    gone = f"the files of {staged} are gone from '{storage['name']}'. Delete it and run again."
    folder = (
        Path(record["url"]) if storage["kind"] == "path" else (staged.parent / "data").resolve()
    )
    if storage["kind"] != "s3" and not folder.is_dir():
        raise UserError(gone)
    if storage["kind"] in ("local", "path"):
        yield open_folder(folder)
        return
    # A real endpoint's caches are out of our reach.
    conditions = {"page_cache": None} if storage["kind"] == "s3" else _made_cold(folder)
    with connect(storage, folder, seed) as (s3, direct, _root, counters):
        # So that a lost file or an expired key is not blamed on the loader.
        bucket, key = split_s3_url(f"{record['url']}/{record['last_file']}")
        if (
            storage["kind"] == "s3"
            and not direct.client().list_objects_v2(Bucket=bucket, Prefix=key)["KeyCount"]
        ):
            raise UserError(gone)
        location = Location(record["url"], s3.endpoint, s3.region)
        yield Access(
            location,
            conditions,
            s3.variables(),
            s3.secrets,
            counters,
            None if storage["kind"] == "s3" else folder,
        )


def _made_cold(folder: Path) -> Record:
    return {"page_cache": evict(folder), "filesystem": filesystem_type(folder)}
