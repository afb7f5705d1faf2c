"""The format `files` as a dataset with random access; from S3 through Amazon's connector."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.transforms import Item

with suppress(ImportError):  # local files need torch alone
    from s3torchconnector import S3ClientConfig, S3MapDataset

CONCURRENT_READS = 32


def selected_files(index: bytes, spec: LoadSpec) -> list[Any]:
    """The id, the file name and the target of each sample that passes the class filter."""
    return [(n, *each[:2]) for n, each in enumerate(json.loads(index)) if spec.selects(each[1])]


def own_index(location: Location) -> bytes | None:
    """The index of files in place, which lies apart from them. None for a converted dataset."""
    return Path(location.index).read_bytes() if location.index else None


class LocalFiles:
    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any) -> None:
        self._folder, self._pipeline = location.url, pipeline
        index = own_index(location) or Path(location.url, "index.json").read_bytes()
        self._index = selected_files(index, spec)

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, position: int) -> Item:
        sample_id, name, target = self._index[position]
        with open(f"{self._folder}/{name}", "rb", buffering=0) as file:
            return self._pipeline.from_bytes(sample_id, file.read(), target)


class S3Files:
    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any) -> None:
        # The connector obeys proxy variables but not no_proxy, so a trial's would keep it out.
        for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
            if not spec.exported:
                os.environ.pop(name, None)
        access = {
            "region": location.region,
            "endpoint": location.endpoint,
            "s3client_config": S3ClientConfig(force_path_style=location.endpoint is not None),
        }
        index = (
            own_index(location)
            or S3MapDataset.from_objects(f"{location.url}/index.json", **access)[0].read()
        )
        self._index, self._pipeline = selected_files(index, spec), pipeline
        urls = [f"{location.url}/{name}" for _id, name, _target in self._index]
        self._objects = S3MapDataset.from_objects(urls, **access)

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, position: int) -> Item:
        return self._item(position, self._objects[position])

    def _item(self, position: int, reader: Any) -> Item:
        sample_id, _name, target = self._index[position]
        return self._pipeline.from_bytes(sample_id, reader.read(), target)


class ConcurrentS3Files(S3Files):
    def __getitems__(self, positions: Sequence[int]) -> list[Item]:
        readers = [self._objects[position] for position in positions]
        # A reader's `prefetch` waits for the answer, so only threads make requests overlap.
        with ThreadPoolExecutor(CONCURRENT_READS) as threads:
            return list(threads.map(self._item, positions, readers))


class TunedFiles:
    """Single files for a library that asks for a whole batch at once."""

    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any) -> None:
        kind = ConcurrentS3Files if location.on_s3 else LocalFiles
        self._files, self._pipeline = kind(location, spec, pipeline), pipeline

    def __len__(self) -> int:
        return len(self._files)

    def batch(self, positions: Sequence[int]) -> Batch:
        if isinstance(self._files, ConcurrentS3Files):
            return self._pipeline.collate(self._files.__getitems__(positions))
        return self._pipeline.collate([self._files[position] for position in positions])
