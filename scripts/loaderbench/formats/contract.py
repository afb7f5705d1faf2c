"""What a format's module provides.

    def write(samples: Samples, folder: Path) -> None
    def read(folder: Path, raw: bool) -> Iterator[Sample]

`write` fills the empty folder, serially, and returns when all is handed to the kernel. `read`
gives back every sample as stored, in any order, so that the harness can prove the bytes.

A format that declares `by_shards` is converted one shard at a time, in many jobs. `write` and
`read` then get the samples of one shard, whose ids need not start at 0, and these two join them:

    def as_shard(folder: Path, number: int) -> Any
    def write_index(shards: list[Any], folder: Path) -> None  # if it has an index

`as_shard` leaves only that shard's files in the folder, under their final names. What it returns
must fit in JSON, and `write_index` gets that of every shard.
"""

import io
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from loaderbench.model.writes import RAW_SHAPE as RAW_SHAPE
from loaderbench.model.writes import SHARD_BYTES as SHARD_BYTES
from loaderbench.model.writes import SHARD_MULTIPLE as SHARD_MULTIPLE
from loaderbench.model.writes import shard_count

BATCH_BYTES = 16 * 2**20
OTHER_MEDIA = {  # by how their files start
    "npy": rb"\x93NUMPY",
    "zip": rb"PK\x03\x04",
    "wav": rb"R(IFF|F64)....WAVE",
    "flac": rb"fLaC",
    "ogg": rb"OggS",
    "mp3": rb"ID3|\xff[\xe0-\xff]",
    "avi": rb"RIFF....AVI ",
    "mkv": rb"\x1a\x45\xdf\xa3",
    "mp4": rb"....(ftyp(?!avi[fs]|mif1|hei[cx])|moov|mdat|wide|free)",
}


class Sample(NamedTuple):
    id: int
    image: Any  # the encoded bytes, whatever the medium, or in raw mode a uint8 array of RAW_SHAPE
    target: int | str


def suffix_of(encoded: bytes) -> str:
    """The file suffix that suits a sample's bytes."""
    if encoded.startswith(b"\xff\xd8"):
        return "jpg"
    for suffix, start in OTHER_MEDIA.items():
        if re.match(start, encoded, re.DOTALL):
            return suffix
    with suppress(ImportError, OSError):
        from PIL import Image

        return str(Image.open(io.BytesIO(encoded)).format).lower()
    return "bin"


def keep_shard(folder: Path, names: dict[str, str]) -> None:
    """Renames these files of a single shard, and removes all others."""
    for path in list(folder.iterdir()):
        if path.name in names:
            path.rename(folder / names[path.name])
        elif path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


class Samples(ABC):
    """The samples that a writer is given, by their places from 0 to len - 1."""

    raw: bool
    text_targets: bool
    total_bytes: int
    largest_bytes: int

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, place: int) -> Sample: ...

    def __iter__(self) -> Iterator[Sample]:
        return map(self.__getitem__, range(len(self)))

    def columns(self, ids: range) -> Iterator[dict[str, list[Any]]]:
        """Yields the samples as batches of columns, for a writer that appends in batches."""
        at_once = max(1, BATCH_BYTES * len(self) // self.total_bytes)
        for start in range(0, len(ids), at_once):
            columns = zip(*map(self.__getitem__, ids[start : start + at_once]), strict=True)
            yield dict(zip(Sample._fields, map(list, columns), strict=True))

    def shards(self) -> list[range]:
        """Splits the places into even runs, which 1, 2, 4, 8 or 16 workers can share equally."""
        count = shard_count(len(self), self.total_bytes)
        return [range(i * len(self) // count, (i + 1) * len(self) // count) for i in range(count)]
