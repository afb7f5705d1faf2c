"""Lists a folder, a zip or a tar as a tree. Nothing is unpacked.

A source is refused if an archive is damaged or encrypted or points outside itself, or if its
folders are over 100 levels deep. Links are followed, and hidden files are ignored.
"""

import io
import os
import posixpath
import re
import tarfile
import zipfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from loaderbench.errors import UserError
from loaderbench.sources.text import OF_ZIP_NAMES, Decoder
from loaderbench.sources.tree import File, Folder, Tree, reading
from loaderbench.workloads.source_files import DEEPEST_FOLDER, archive_stem, is_litter, walk

_UTF8_FLAG = 0x800


def open_tree(path: Path, text: Decoder) -> Tree:
    if not path.is_dir():
        file = File((path.name,), path.name, Folder(path.parent))
        return open_archive(path.name, file, text) if archive_stem(path.name) else {path.name: file}
    folder = Folder(path)
    return {name: File((name,), name, folder) for name in walk(path)}


def open_archive(name: str, file: File, text: Decoder) -> Tree:
    with reading(name):
        members = (
            _zip_members(name, file, text)
            if name.lower().endswith(".zip")
            else _tar_members(name, file)
        )
        return {
            member: found for member, found in members if not any(map(is_litter, member.split("/")))
        }


class _Zip(NamedTuple):
    archive: zipfile.ZipFile
    file: File
    sequential: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _opened_zip, (self.file,)

    def open(self, key: zipfile.ZipInfo) -> IO[bytes]:
        return self.archive.open(key)

    def size(self, key: zipfile.ZipInfo) -> int:
        return key.file_size


@cache
def _opened_zip(file: File) -> _Zip:
    return _Zip(zipfile.ZipFile(file.open()), file)


class _Tar:
    """Holds a member as its offset and size only, and no file open unless it is compressed."""

    def __init__(self, file: File, stream: IO[bytes] | None) -> None:
        self._file = file
        self._stream = stream
        self.sequential = stream is not None or file.container.sequential

    def open(self, key: tuple[int, int]) -> IO[bytes]:
        return _Slice(self._stream or self._file.open(), *key, owned=not self._stream)  # type: ignore[return-value]

    def size(self, key: tuple[int, int]) -> int:
        return key[1]


ARCHIVES = _Zip, _Tar  # as containers


class _Slice(io.RawIOBase):
    def __init__(self, whole: IO[bytes], start: int, length: int, owned: bool) -> None:
        self._whole, self._start, self._length, self._owned = whole, start, length, owned
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._length)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self._length - self._position)
        self._whole.seek(self._start + self._position)
        data = self._whole.read(left if size is None or size < 0 else min(size, left))
        self._position += len(data)
        return data

    def close(self) -> None:
        if self._owned:
            self._whole.close()
        super().close()


def _zip_members(name: str, file: File, text: Decoder) -> Iterator[tuple[str, File]]:
    container = _Zip(zipfile.ZipFile(file.open()), file)
    infos = container.archive.infolist()
    # zipfile takes a name without the flag for cp437, but macOS and others write their own.
    unmarked = [i for i in infos if not (i.flag_bits & _UTF8_FLAG or i.filename.isascii())]
    if unmarked:
        joined = "\n".join(i.filename.replace("\n", " ") for i in unmarked).encode("cp437")
        spelt = text.decode(f"the names in {name}", joined, OF_ZIP_NAMES).split("\n")
        for info, filename in zip(unmarked, spelt, strict=False):
            info.filename = filename
    for info in infos:
        member = _inside(name, info.filename)
        if info.flag_bits & 1:
            raise UserError(f"{name} is encrypted. Unpack it with its password first.")
        if not info.filename.endswith(("/", "\\")):
            yield member, File((*file.order, info.header_offset), info, container)


def _tar_members(name: str, file: File) -> Iterator[tuple[str, File]]:
    raw = file.open()
    archive = tarfile.open(fileobj=raw)  # noqa: SIM115
    stream: Any = archive.fileobj
    container = _Tar(file, None if stream is raw else stream)
    found: Tree = {}
    links = {}
    while info := archive.next():
        archive.members.clear()  # type: ignore[attr-defined]  # tarfile would keep every header
        member = _inside(name, info.name)
        if info.issym() or info.islnk():
            folder = posixpath.dirname(member) if info.issym() else ""
            links[member] = _inside(name, posixpath.join(folder, info.linkname))
        elif info.isfile():
            place = info.offset_data, info.size
            found[member] = File((*file.order, info.offset_data), place, container)
    # tarfile takes a cut between members, or a damaged header, for the archive's end.
    if stream.tell() - archive.offset < tarfile.BLOCKSIZE or any(stream.read(tarfile.BLOCKSIZE)):
        raise tarfile.ReadError("it has no proper end")
    if stream is raw:
        raw.close()
    yield from found.items()
    yield from ((member, found[target]) for member, target in links.items() if target in found)


def _inside(archive: str, member: str) -> str:
    if member.count("/") > DEEPEST_FOLDER:
        raise UserError(f"{archive} has folders nested past the limit of {DEEPEST_FOLDER} levels.")
    path = posixpath.normpath(member.replace("\\", "/"))
    if path.split("/")[0] == ".." or re.match(r"/|[A-Za-z]:/", path):
        raise UserError(f"{archive} is refused: its member '{member}' points outside the archive.")
    return path
