"""Makes a staged format readable for the length of one job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from loaderbench.errors import UserError
from loaderbench.harness.process.host import filesystem_type
from loaderbench.harness.storage.inventory import Inventory
from loaderbench.harness.storage.page_cache import evict, evict_files
from loaderbench.model import paths
from loaderbench.model.in_place import INDEX, bytes_read, read_rows
from loaderbench.model.protocol import Counters
from loaderbench.model.records import Ending, Status, read_record
from loaderbench.model.storages import Keys, PageCache, Staged, Storage
from loaderbench_runtime.location import Location, split_s3_url

if TYPE_CHECKING:
    from loaderbench.storage.s3 import S3


@dataclass(frozen=True)
class Access:
    location: Location
    # These three only if this machine's page cache holds the files. A real endpoint's is beyond us.
    folder: Path | None = None
    page_cache: PageCache | None = None
    filesystem: str | None = None
    s3: "S3 | None" = None
    counters: Callable[[], Counters] = dict
    inventory: Inventory | None = None
    users_bucket: Storage | None = None

    @property
    def keys(self) -> Keys:
        return self.s3.keys() if self.s3 else Keys()

    def renewed(self) -> "Access":
        """The same access with fresh keys, since they may expire during a long job."""
        return replace(self, s3=self.s3 and self.s3.renewed())

    def rule_out_the_storage(self, ending: Ending) -> None:
        """Raises UserError if a loader's bad end may be the fault of its keys or of its files."""
        if ending.status in (Status.OK, Status.UNSUPPORTED):
            return
        if self.s3 and self.users_bucket:
            from loaderbench.storage.s3 import explained  # boto3 is slow to import

            bucket, prefix = split_s3_url(f"{self.location.url}/")
            with explained(self.users_bucket):  # with the very keys that the loader had
                client = replace(self.s3, session=None).client()
                client.list_objects_v2(Bucket=bucket, Prefix=prefix.lstrip("/"), MaxKeys=1)
        if self.inventory:  # to read a user's bucket costs money
            self.inventory.confirm(ending.status == Status.INVALID or not self.users_bucket)


def open_folder(folder: Path) -> Access:
    return Access(Location(str(folder)), folder, evict(folder), filesystem_type(folder))


def _open_in_place(storage: Storage, index: Path) -> Access:
    if storage.s3:
        from loaderbench.storage.s3 import explained, s3_for_loaders  # boto3 is slow to import

        with explained(storage):
            s3 = s3_for_loaders(storage)
        location = Location(storage.s3, s3.endpoint, s3.region, str(index))
        return Access(location, s3=s3, users_bucket=storage)
    folder, location = Path(storage.path), Location(storage.path, index=str(index))
    return Access(location, None, evict_in_place(location), filesystem_type(folder))


def evict_in_place(location: Location) -> PageCache | None:
    """Evicts only the files that will be read. None if their cache state cannot be known."""
    folder = Path(location.url)
    files = [folder / name for name in bytes_read(read_rows(location.index or ""))]
    try:
        return evict_files(folder, files)
    except OSError as error:
        raise UserError(f"{error.filename or folder}: {error.strerror}.") from error


@contextmanager
def open_inventory(storage: Storage, staged: Path) -> Iterator[Inventory]:
    """Opens the staged files' inventory. Our MinIO's are looked at on the disk, with no server."""
    url = read_record(Staged, staged).url
    if not (storage.s3 and url):
        yield Inventory(staged, url if storage.path else str(paths.data_of(staged)))
        return
    from loaderbench.storage.s3 import explained, s3_for_loaders  # boto3 is slow to import

    with explained(storage):
        yield Inventory(staged, url, s3_for_loaders(storage).client())


@contextmanager
def open_storage(storage: Storage, staged: Path, seed: int = 0) -> Iterator[Access]:
    """Makes the files readable. `staged` is the record of the job that put them there."""
    if storage.read_only:
        yield _open_in_place(storage, staged.with_name(INDEX).resolve())
        return
    url = read_record(Staged, staged).url
    folder = Path(url) if storage.path else paths.data_of(staged)
    with open_inventory(storage, staged) as inventory:
        inventory.confirm()
        access = Access(Location(url), users_bucket=storage) if storage.s3 else open_folder(folder)
        if not storage.on_s3:
            yield replace(access, inventory=inventory)
            return
        from loaderbench.harness.storage.connect import connect  # boto3 is slow to import

        with connect(storage, folder, seed) as (s3, _direct, _root, counters):
            location = Location(url, s3.endpoint, s3.region)
            yield replace(access, location=location, s3=s3, counters=counters, inventory=inventory)
