"""A source in a bucket, as a container of files. It only lists and reads.

For a source in a bucket, the keys need only list and read. A storage of yours in the same bucket
lends its `endpoint`, `region`, `profile` and `ca_bundle`. Every run lists the whole prefix, so
measure a large source in place.
"""

import io
import json
import os
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import IO, Any

from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.storages import Storage
from loaderbench.sources.tree import Children, File, Tree
from loaderbench.storage.s3 import IMPATIENT, explained, users_s3
from loaderbench.workloads.source_files import is_litter
from loaderbench_runtime.location import split_s3_url

READ_AHEAD_BYTES = 2**18
MOST_PAGES = 50  # of one folder, with a thousand names each


class Bucket:
    sequential = False

    def __init__(self, storage: Storage) -> None:
        """Opens the storage's prefix, or its single object, whose name is then `only`."""
        self._storage, self._listed, self.only = storage, dict[str, tuple[int, str]](), ""
        self._bucket, key = split_s3_url(storage.s3.rstrip("/"))
        with explained(storage):
            s3 = users_s3(storage)
            first = s3.client(**IMPATIENT).list_objects_v2(
                Bucket=self._bucket, Prefix=key, MaxKeys=1
            )
            self._client = s3.client(retries={"mode": "standard", "total_max_attempts": 6})
        found = [each for each in first.get("Contents", []) if each["Key"] == key and each["Size"]]
        if found:
            key, _, self.only = key.rpartition("/")
        self._root = f"{key}/".lstrip("/")
        self._note(found)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens it anew, without the list of all its objects."""
        return _opened, (to_json(self._storage),)

    @property
    def url(self) -> str:
        return f"s3://{self._bucket}/{self._root}".rstrip("/")

    def tree(self) -> Tree:
        names = [self.only] if self.only else self._all_names()
        wanted = (name for name in names if not any(map(is_litter, name.split("/"))))
        return {name: File((name,), name, self) for name in wanted}

    def _all_names(self) -> list[str]:
        return [name for page in self._pages("") for name in self._note(page.get("Contents", []))]

    def children(self, prefix: str) -> Children:
        folders, files, start = list[str](), list[str](), len(self._root + prefix)
        for page in islice(self._pages(prefix, Delimiter="/"), MOST_PAGES):
            folders += (each["Prefix"][start:-1] for each in page.get("CommonPrefixes", []))
            files += (name[len(prefix) :] for name in self._note(page.get("Contents", [])))
        return Children(folders, files, are_all=not page.get("IsTruncated"))

    def _pages(self, prefix: str, **options: str) -> Iterator[Any]:
        pages = self._client.get_paginator("list_objects_v2")
        with explained(self._storage):
            yield from pages.paginate(Bucket=self._bucket, Prefix=self._root + prefix, **options)

    def _note(self, objects: list[Any]) -> list[str]:
        """Remembers the listed objects, but not the empty ones that consoles make for folders."""
        files = {
            each["Key"].removeprefix(self._root): (each["Size"], each.get("ETag", ""))
            for each in objects
            if not each["Key"].endswith("/")
        }
        self._listed |= files
        return list(files)

    def size(self, key: str) -> int:
        if key not in self._listed:
            with explained(self._storage):
                head = self._client.head_object(Bucket=self._bucket, Key=self._root + key)
            self._listed[key] = head["ContentLength"], head.get("ETag", "")
        return self._listed[key][0]

    def state(self, key: str) -> str:
        return str(self._listed[key])

    def open(self, key: str) -> IO[bytes]:
        return io.BufferedReader(_Object(self, key), READ_AHEAD_BYTES)

    def read_range(self, key: str, start: int, stop: int) -> bytes:
        """A failure ends the job. Skipping the file, as a damaged one is, would hide an outage."""
        wanted = {"Bucket": self._bucket, "Key": self._root + key}
        with explained(self._storage):
            return self._client.get_object(**wanted, Range=f"bytes={start}-{stop - 1}")[
                "Body"
            ].read()


@cache
def _opened(storage: str) -> Bucket:
    return Bucket(from_plain(Storage, json.loads(storage)))


class _Object(io.RawIOBase):
    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key, self._size, self._position = bucket, key, bucket.size(key), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._up_to(self._position + len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._up_to(self._size)

    def _up_to(self, stop: int) -> bytes:
        start, stop = self._position, min(stop, self._size)
        data = self._bucket.read_range(self._key, start, stop) if start < stop else b""
        self._position += len(data)
        return data
