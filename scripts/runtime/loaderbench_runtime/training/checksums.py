"""Holds what an exported loader reads against what `convert` wrote.

A sample is checked where our pipelines get its bytes. If a library decodes by itself, the
dataset's files are checked instead, before the first batch is handed on.
"""

import hashlib
import os
import zlib
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from loaderbench_runtime.batches import parse_target
from loaderbench_runtime.location import Location, split_s3_url
from loaderbench_runtime.memory_files import SharedFile
from loaderbench_runtime.training.converted import s3_client, sizes_under
from loaderbench_runtime.training.digests import digests_of, top_of

CHECKSUMS, CHECKSUM_TYPE = "checksums.bin", "<u4"  # one for each id
_REMEDY = "Copy the dataset again, or convert anew."


class DamagedDatasetError(RuntimeError):
    pass


def checksum_of(sha256: bytes, target: Any, task: str) -> int:
    return zlib.crc32(ascii(parse_target(target, task)).encode() + sha256)


class Checksums:
    def __init__(
        self, stored: bytes, task: str, location: Location, digests: Mapping[str, str]
    ) -> None:
        self._values, self._task = np.frombuffer(stored, CHECKSUM_TYPE), task
        self._location, self._digests = location, digests
        self._in_use, self._has_said_so = SharedFile(1), False  # which workers tell the loop

    def verify(self, sample_id: Any, encoded: Any, target: Any) -> None:
        if not self._has_said_so:
            self._has_said_so = bool(os.pwrite(self._in_use.fileno(), b"1", 0))
        try:
            found = checksum_of(hashlib.sha256(encoded).digest(), target, self._task)
            is_whole = found == self._values[int(sample_id)]
        except (ValueError, IndexError):  # the damage has hit its id or its target
            is_whole = False
        if not is_whole:
            raise DamagedDatasetError(
                f"Sample {sample_id} of {self._location.url} is not what was converted. {_REMEDY}"
            )

    def verify_files_unless_in_use(self) -> None:
        """Call it once a batch has come. A machine's ranks share the files out."""
        if not self._digests or os.pread(self._in_use.fileno(), 1, 0) == b"1":
            return
        ranks = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        own = sorted(self._digests)[int(os.environ.get("LOCAL_RANK", 0)) % ranks :: ranks]
        client, tops = self._location.on_s3 and s3_client(self._location), set(own)
        names = (name for name in sizes_under(self._location) if top_of(name) in tops)
        found = digests_of(names, partial(self._open, client))
        if damaged := [top for top in own if found.get(top) != self._digests[top]]:
            raise DamagedDatasetError(
                f"{self._location.url}/{damaged[0]} is not what was converted. {_REMEDY}"
            )
        self._digests = {}

    def _open(self, client: Any, name: str) -> Any:
        path = f"{self._location.url}/{name}"
        if not client:
            return open(path, "rb")
        bucket, key = split_s3_url(path)
        return client.get_object(Bucket=bucket, Key=key)["Body"]
