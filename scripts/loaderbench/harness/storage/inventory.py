"""The files that a job stored, so that no loader is blamed for their later damage or loss."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

from loaderbench.errors import UserError
from loaderbench.model.paths import DAMAGED
from loaderbench.system.files import write_text
from loaderbench.system.linux import files_under
from loaderbench_runtime.location import split_s3_url

INVENTORY = "files.json"
_MINIOS_OWN = ".minio.sys"


def take_inventory(folder: Path, record: Path) -> None:
    """Writes each file's size and checksum into a list beside `record`."""
    found = {}
    for path in files_under(folder):
        if _MINIOS_OWN in path.parts:
            continue
        with path.open("rb") as file:
            found[str(path.relative_to(folder))] = path.stat().st_size, _checksum(file)
    write_text(record.with_name(INVENTORY), json.dumps(found))


def drop_inventory(record: Path) -> None:
    for name in (INVENTORY, DAMAGED):
        record.with_name(name).unlink(missing_ok=True)


def _checksum(file: IO[bytes]) -> int:
    total = 0
    while piece := file.read(2**20):
        total = zlib.crc32(piece, total)
    return total


class Inventory:
    def __init__(self, record: Path, url: str, client: Any = None) -> None:
        """Reads the list beside `record`.

        `url` is a folder, or with a client a prefix in a bucket.
        """
        self._record, self._url, self._client = record, url, client
        self._files: dict[str, list[int]] = {}
        with suppress(FileNotFoundError):  # its writing failed
            self._files = json.loads(record.with_name(INVENTORY).read_text())

    def confirm(self, read_all: bool = False) -> None:
        """Checks the files.

        Damage leaves a mark, by which the next run knows to write them again.
        """
        mark = self._record.with_name(DAMAGED)
        if not mark.exists() and (damage := self.damage(read_all)):
            write_text(mark, damage)
        if mark.exists():
            raise UserError(f"{mark.read_text()}. The same command writes that data again.")

    def damage(self, read_all: bool = False) -> str | None:
        sizes = self._sizes()
        for name, (size, _checksum) in self._files.items():
            if sizes.get(name) != size:
                state = (
                    f"has {sizes[name]:,} bytes and not {size:,}" if name in sizes else "is gone"
                )
                return f"{self._url}/{name} {state}"
        changed = list(self._changed()) if read_all else []
        for name in changed:  # an upload takes a file of the right size to be right
            self._remove(name)
        return f"{self._url}/{changed[0]} has changed since it was written" if changed else None

    def _sizes(self) -> dict[str, int]:
        if self._client:
            from loaderbench.storage.upload import sizes_under  # botocore is slow to import

            return sizes_under(self._client, self._url)
        sizes = {}
        for name in self._files:
            with suppress(FileNotFoundError):
                sizes[name] = os.stat(f"{self._url}/{name}").st_size
        return sizes

    def _changed(self) -> Iterator[str]:
        for name, (_size, checksum) in self._files.items():
            with closing(self._open(name)) as file:
                if _checksum(file) != checksum:
                    yield name

    def _object(self, name: str) -> dict[str, str]:
        return dict(zip(("Bucket", "Key"), split_s3_url(f"{self._url}/{name}"), strict=True))

    def _open(self, name: str) -> IO[bytes]:
        if self._client:
            return self._client.get_object(**self._object(name))["Body"]
        return open(f"{self._url}/{name}", "rb")

    def _remove(self, name: str) -> None:
        if self._client:
            self._client.delete_object(**self._object(name))
        else:
            os.unlink(f"{self._url}/{name}")
