"""Notes every file before it goes to a user's storage, so that exactly those can be removed."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.paths import small_copy
from loaderbench.model.records import digest, read_record, write_record
from loaderbench.model.storages import Staged, Storage, Upload
from loaderbench.storage.s3 import explained, users_s3
from loaderbench.storage.upload import PART_BYTES, PARTIAL, THREADS, sizes_under, unfinished_uploads
from loaderbench_runtime.location import split_s3_url

LEDGER = Path("results/uploads")


def note_upload(storage: Storage, url: str, sizes: dict[str, int]) -> Path:
    entry = LEDGER / f"{storage.name}-{digest([storage, url])}.json"
    write_record(entry, Upload(storage, url, sizes))
    return entry


def remove_uploads() -> None:
    problems = []
    for entry in sorted(LEDGER.glob("*.json")):
        try:
            print(f"Removed {remove_entry(entry)}")
        except UserError as error:  # one unreachable storage must not keep the others' files
            problems.append(str(error))
    if problems:
        raise UserError("\n".join(dict.fromkeys(problems)))
    print("No upload is left.")


def remove_entry(entry: Path) -> str:
    upload = read_record(Upload, entry)
    storage, url = upload.storage, upload.url
    # First, so that no later run trusts a half-removed copy.
    for staged in Path("results/staged", storage.name).glob("*/*/stage.json"):
        if url in (staged_url := read_record(Staged, staged).url, small_copy(staged_url)):
            staged.unlink()
    if storage.s3:
        with explained(storage):
            _remove_objects(storage, url, upload.sizes)
    else:
        _remove_files(storage, Path(url), upload.sizes)
    entry.unlink()
    return url


def _remove_objects(storage: Storage, url: str, sizes: dict[str, int]) -> None:
    client = users_s3(storage).client()
    bucket, prefix = split_s3_url(url)
    for name, size in sizes.items():
        if size > PART_BYTES:
            for upload_id in unfinished_uploads(client, bucket, key := f"{prefix}/{name}"):
                client.abort_multipart_upload(Bucket=bucket, Key=key, UploadId=upload_id)
    # One by one: boto3 signs a bulk delete with a checksum that many compatible stores reject.
    ours = [f"{prefix}/{name}" for name in sizes_under(client, url) if name in sizes]
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(lambda key: client.delete_object(Bucket=bucket, Key=key), ours))


def _remove_files(storage: Storage, folder: Path, sizes: dict[str, int]) -> None:
    root = Path(storage.path)
    if not root.is_dir():
        raise UserError(f"storages.{storage.name}: {root} is gone. Is it mounted?")
    for name in sizes:
        (folder / name).unlink(missing_ok=True)
        (folder / f"{name}{PARTIAL}").unlink(missing_ok=True)
    parents = {parent for name in sizes for parent in (folder / name).parents}
    for parent in sorted(parents - {root, *root.parents}, reverse=True):
        with suppress(OSError):  # it stays if it holds anything else
            os.rmdir(parent)
