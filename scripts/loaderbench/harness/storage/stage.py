"""The staging stage: puts an ingested format on a storage."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.harness.storage.connect import connect
from loaderbench.harness.storage.inventory import (
    INVENTORY,
    Inventory,
    drop_inventory,
    take_inventory,
)
from loaderbench.harness.storage.ledger import note_upload
from loaderbench.model import paths
from loaderbench.model.records import Status, read_record, write_record
from loaderbench.model.storages import Staged, Storage
from loaderbench.model.writes import WriteRecord
from loaderbench.storage.upload import copy_to_folder, upload_to_s3
from loaderbench.system.linux import files_under

Uploader = Callable[[Path, dict[str, int], str], int]


def stage(storage: Storage, ingested: Path, output: Path) -> None:
    ingestion, minio_folder = read_record(WriteRecord, ingested), paths.data_of(output)
    shutil.rmtree(minio_folder, ignore_errors=True)
    drop_inventory(output)
    record = Staged()
    if ingestion.status == Status.OK:
        source = paths.data_of(ingested)
        Inventory(ingested, str(source)).confirm(read_all=True)
        record = _put(storage, ingestion, source, minio_folder)
        if storage.is_users:  # it has the very files that were just confirmed
            shutil.copyfile(ingested.with_name(INVENTORY), output.with_name(INVENTORY))
        else:
            take_inventory(minio_folder, output)
    write_record(output, record)


def _put(storage: Storage, ingestion: WriteRecord, source: Path, minio_folder: Path) -> Staged:
    sizes = _sizes(source)
    if len(sizes) != ingestion.files:  # the inventory does not see a file that was added
        raise UserError(f"{source} has changed since it was written. Delete {source.parent}.")
    # The files' own digest: two ingestions of one dataset can differ in ids and time stamps.
    name = f"{ingestion.dataset_digest[:16]}/{ingestion.spec.format}-{_digest(source, sizes)}"
    with _uploading(storage, minio_folder) as (root, upload):

        def put(folder: Path, files: dict[str, int], url: str) -> int:
            if storage.is_users:
                note_upload(storage, url, files)
            return upload(folder, files, url)

        sent = put(source, sizes, url := f"{root}/{name}")
        if ingestion.has_small_copy:
            small = Path(paths.small_copy(source))
            put(small, _sizes(small), paths.small_copy(url))
    return Staged(url, sum(sizes.values()), sent)


@contextmanager
def _uploading(storage: Storage, minio_folder: Path) -> Iterator[tuple[str, Uploader]]:
    if storage.path:
        root = os.path.join(storage.path, "loaderbench")
        try:
            yield root, lambda source, sizes, url: copy_to_folder(source, sizes, Path(url))
        except OSError as error:
            raise UserError(f"storages.{storage.name}: {error}.") from error
    else:
        with connect(storage, minio_folder) as connection:
            yield connection.root, partial(upload_to_s3, connection.direct.client())


def _sizes(folder: Path) -> dict[str, int]:
    return {str(p.relative_to(folder)): p.stat().st_size for p in sorted(files_under(folder))}


def _digest(source: Path, sizes: dict[str, int]) -> str:
    digest = hashlib.sha256()
    for name in sizes:
        with (source / name).open("rb") as file:
            digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
