"""A source as named files, whether they lie in a folder or in archives."""

import errno
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from loaderbench.errors import UserError
from loaderbench.model.paths import RESULTS_MARKER

MAX_SAMPLE_BYTES = 512 * 2**20
MAX_TABLE_BYTES = 2**30
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


class Container(Protocol):
    @property
    def sequential(self) -> bool:
        """Whether reading backwards means decompressing from the start."""

    def open(self, key: Any) -> IO[bytes]: ...
    def size(self, key: Any) -> int: ...


class File(NamedTuple):
    """A file in a container. Files sort into the order in which their container is best read."""

    order: Any
    key: Any
    container: Container

    def open(self) -> IO[bytes]:
        return self.container.open(self.key)

    def read(self, limit: int = MAX_SAMPLE_BYTES) -> bytes:
        if self.container.size(self.key) > limit:
            raise OSError(errno.EFBIG, f"larger than the limit of {limit // 2**20:,} MiB")
        try:
            with self.open() as file:
                return file.read()
        except (*_DAMAGE, NotImplementedError) as error:
            raise OSError(errno.EIO, f"damaged in its archive ({error})") from error


Tree = dict[str, File]


def read_table(name: str, file: File) -> bytes:
    """Reads a file that the whole dataset depends on, so that a failure ends the run."""
    with reading(name):
        return file.read(MAX_TABLE_BYTES)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        is_too_large = getattr(error, "errno", None) == errno.EFBIG
        hint = (
            "Split it, or move it out of the source."
            if is_too_large
            else "Is it damaged or cut off?"
        )
        raise UserError(f"cannot read {name}: {cause}. {hint}") from error


class Children(NamedTuple):
    """The names in one folder."""

    folders: list[str]
    files: list[str]
    are_all: bool


class Folder(NamedTuple):
    path: Path
    sequential: bool = False

    def open(self, key: str) -> IO[bytes]:
        if not os.path.isfile(path := f"{self.path}/{key}"):  # a pipe would block for ever
            raise OSError(errno.ENOENT, "a broken link, or not a regular file")
        return open(path, "rb")

    def size(self, key: str) -> int:
        return os.stat(f"{self.path}/{key}").st_size

    def state(self, key: str) -> str:
        """A text that changes when the file does."""
        with suppress(OSError):
            return f"{(status := os.stat(f'{self.path}/{key}')).st_size}/{status.st_mtime_ns}"
        return "broken"

    def children(self, prefix: str) -> Children:
        folders, files = list[str](), list[str]()
        if not (prefix and os.path.lexists(self.path / prefix / RESULTS_MARKER)):
            with (
                reading(f"the folder {self.path / prefix}"),
                os.scandir(self.path / prefix) as found,
            ):
                for each in found:
                    (folders if each.is_dir() else files).append(each.name)
        return Children(folders, files, are_all=True)
