"""Puts a folder on S3 or on a mounted path: in parallel, and only what is not there yet.

The destination's name holds the content's digest, so a file or part of the right size is right.
"""

import math
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError
from tqdm import tqdm

from loaderbench_runtime.location import split_s3_url

THREADS = 16
PART_BYTES = 16 * 2**20
MAX_PARTS = 10_000
PARTIAL = ".partial"

Task = Callable[[], int]  # moves some bytes, and says how many


def run_all(tasks: Iterable[Task], total_bytes: int, label: str, threads: int = THREADS) -> None:
    pool = ThreadPoolExecutor(threads)
    try:
        with tqdm(
            total=total_bytes, desc=label, unit="B", unit_scale=True, mininterval=2, delay=2
        ) as bar:
            for moved in pool.map(lambda task: task(), tasks):
                bar.update(moved)
    finally:
        pool.shutdown(cancel_futures=True)


def sizes_under(client: Any, url: str) -> dict[str, int]:
    bucket, prefix = split_s3_url(f"{url}/")
    pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
    objects = (each for page in pages for each in page.get("Contents", []))
    return {each["Key"].removeprefix(prefix): each["Size"] for each in objects}


@contextmanager
def _if_allowed() -> Iterator[None]:
    """Ignores a refusal to list multipart uploads, which a policy for one prefix denies."""
    try:
        yield
    except ClientError as error:
        if error.response["Error"].get("Code") not in ("AccessDenied", "NotImplemented"):
            raise


def unfinished_uploads(client: Any, bucket: str, key: str) -> list[str]:
    with _if_allowed():
        uploads = client.list_multipart_uploads(Bucket=bucket, Prefix=key).get("Uploads", [])
        return [each["UploadId"] for each in uploads if each["Key"] == key]
    return []


def upload_to_s3(
    client: Any, source: Path, sizes: dict[str, int], url: str, may_be_there: bool = True
) -> int:
    """Returns the bytes that had to be sent."""
    bucket, prefix = split_s3_url(url)
    there = sizes_under(client, url) if may_be_there else {}
    tasks: list[Task] = []
    large: list[_InParts] = []
    total = 0
    for name, size in sizes.items():
        if there.get(name) == size:
            continue
        target = {"Bucket": bucket, "Key": f"{prefix}/{name}"}
        if size <= PART_BYTES:
            tasks.append(partial(_put, client, source / name, target))
            total += size
        else:
            large.append(upload := _InParts(client, source / name, target))
            tasks += [partial(upload.send, number) for number in upload.missing]
            total += sum(map(upload.size_of, upload.missing))
    run_all(tasks, total, f"Uploading to {url}")
    for upload in large:
        upload.complete()
    return total


def _put(client: Any, path: Path, target: dict[str, str]) -> int:
    client.put_object(**target, Body=(content := path.read_bytes()))
    return len(content)


class _InParts:
    """A multipart upload that takes up where an interrupted one stopped."""

    def __init__(self, client: Any, path: Path, target: dict[str, str]) -> None:
        self._client, self._path, self._size = client, path, path.stat().st_size
        self._part_bytes = max(PART_BYTES, math.ceil(self._size / MAX_PARTS))
        begun = unfinished_uploads(client, target["Bucket"], target["Key"])
        upload_id = begun[-1] if begun else client.create_multipart_upload(**target)["UploadId"]
        self._target = {**target, "UploadId": upload_id}
        self._tags: dict[int, str] = {}
        with _if_allowed():
            pages = client.get_paginator("list_parts").paginate(**self._target) if begun else []
            for part in (part for page in pages for part in page.get("Parts", [])):
                if part["Size"] == self.size_of(part["PartNumber"]):
                    self._tags[part["PartNumber"]] = part["ETag"]
        numbers = range(1, math.ceil(self._size / self._part_bytes) + 1)
        self.missing = [number for number in numbers if number not in self._tags]

    def size_of(self, number: int) -> int:
        return min(self._part_bytes, self._size - (number - 1) * self._part_bytes)

    def send(self, number: int) -> int:
        with self._path.open("rb") as file:
            file.seek((number - 1) * self._part_bytes)
            part = file.read(self._part_bytes)
        self._tags[number] = self._client.upload_part(**self._target, PartNumber=number, Body=part)[
            "ETag"
        ]
        return len(part)

    def complete(self) -> None:
        parts = [{"PartNumber": number, "ETag": tag} for number, tag in sorted(self._tags.items())]
        self._client.complete_multipart_upload(**self._target, MultipartUpload={"Parts": parts})


def copy_to_folder(
    source: Path, sizes: dict[str, int], folder: Path, may_link: bool = False
) -> int:
    """Returns the bytes that had to be copied. `may_link` is for a source that will be removed."""
    missing = {
        name: size
        for name, size in sizes.items()
        if not (folder / name).is_file() or (folder / name).stat().st_size != size
    }
    tasks = [partial(_copy, source / name, folder / name, may_link) for name in missing]
    run_all(tasks, sum(missing.values()), f"Copying to {folder}")
    return sum(missing.values())


def _copy(source: Path, target: Path, may_link: bool) -> int:
    target.parent.mkdir(parents=True, exist_ok=True)
    if may_link:
        with suppress(OSError):  # it is on another filesystem, or on one without links
            os.link(source, target)
            return target.stat().st_size
    os.replace(shutil.copyfile(source, f"{target}{PARTIAL}"), target)
    return target.stat().st_size
