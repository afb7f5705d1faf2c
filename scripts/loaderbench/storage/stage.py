"""The staging stage: puts an ingested format on a storage."""

import hashlib
import os
import shutil
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.records import Record, Status, read_record, write_record
from loaderbench.storage.connect import connect
from loaderbench.storage.ledger import note_upload
from loaderbench.storage.page_cache import files_under
from loaderbench.storage.upload import copy_to_folder, upload_to_s3


def stage(spec: Record, ingested: Path, output: Path) -> None:
    ingestion = read_record(ingested)
    minio_folder = output.parent / "data"
    shutil.rmtree(minio_folder, ignore_errors=True)
    record: Record = {"spec": spec, "url": None}
    if ingestion["status"] == Status.OK:
        record |= _put(spec["storage"], ingestion, ingested.parent / "data", minio_folder)
    write_record(output, record)


def _put(storage: Record, ingestion: Record, source: Path, minio_folder: Path) -> Record:
    sizes = {
        str(path.relative_to(source)): path.stat().st_size for path in sorted(files_under(source))
    }
    if len(sizes) != ingestion["files"]:
        raise UserError(f"{source} has changed since it was written. Delete {source.parent}.")
    # The files' own digest: two ingestions of one dataset can differ in ids and time stamps.
    spec = ingestion["spec"]
    name = f"{ingestion['dataset_digest'][:16]}/{spec['format']}-{_digest(source, sizes)}"
    if storage["kind"] == "path":
        url = os.path.join(storage["path"], "loaderbench", name)
        note_upload(storage, url, sizes)
        try:
            sent = copy_to_folder(source, sizes, Path(url))
        except OSError as error:
            raise UserError(f"storages.{storage['name']}: {error}.") from error
    else:
        with connect(storage, minio_folder) as connection:
            url = f"{connection.root}/{name}"
            if storage["kind"] == "s3":
                note_upload(storage, url, sizes)
            sent = upload_to_s3(connection.direct.client(), source, sizes, url)
    return {"url": url, "last_file": max(sizes), "bytes": sum(sizes.values()), "sent_bytes": sent}


def _digest(source: Path, sizes: dict[str, int]) -> str:
    digest = hashlib.sha256()
    for name in sizes:
        with (source / name).open("rb") as file:
            digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
