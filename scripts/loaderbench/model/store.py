"""A prepared dataset on disk: every sample's bytes in one file, and an index into it."""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from loaderbench.system.files import write_text
from loaderbench_runtime.decoding import Decoding

ENCODED = "samples.bin"
INDEX = "index.json"

# A class index, or text: a caption, or boxes as JSON. Every format can hold both kinds.
StoredTarget = int | str


@dataclass
class Index:
    """The dataset's columns. A sample's id is its row, which is also its place in every format."""

    name: list[str] = field(default_factory=list)
    offset: list[int] = field(default_factory=list)
    length: list[int] = field(default_factory=list)
    extents: dict[str, list[int]] = field(default_factory=dict)  # such as width and height
    target: list[StoredTarget] = field(default_factory=list)

    def extent_of(self, sample_id: int) -> tuple[int, ...]:
        return tuple(column[sample_id] for column in self.extents.values())

    def save(self, folder: Path) -> None:
        write_text(folder / INDEX, json.dumps(vars(self)))


class StoredDataset:
    def __init__(self, folder: Path, decoding: Decoding = Decoding()) -> None:
        self.index = Index(**json.loads((folder / INDEX).read_text()))
        self.decoding = decoding
        self._folder = folder

    @cached_property
    def _file(self) -> int:
        return os.open(self._folder / ENCODED, os.O_RDONLY)

    def __len__(self) -> int:
        return len(self.index.name)

    def encoded(self, sample_id: int) -> bytes:
        # pread keeps no position, so a forked writer can share the descriptor.
        return os.pread(self._file, self.index.length[sample_id], self.index.offset[sample_id])

    def close(self) -> None:
        os.close(self._file)
        del self._file
