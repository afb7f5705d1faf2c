"""A prepared dataset on disk: every sample's bytes in one file, and an index into it."""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from loaderbench.model.decoding import Decoding
from loaderbench.model.records import write_text

ENCODED = "images.bin"  # whatever the medium
INDEX = "index.json"

# A class index, or text: a caption, or boxes as JSON. Every format can hold both kinds.
StoredTarget = int | str


@dataclass
class Index:
    """Columns. A sample's id is its row, and its row is its place in every format."""

    name: list[str] = field(default_factory=list)
    offset: list[int] = field(default_factory=list)
    length: list[int] = field(default_factory=list)
    width: list[int] = field(default_factory=list)
    height: list[int] = field(default_factory=list)
    target: list[StoredTarget] = field(default_factory=list)

    def size_of(self, sample_id: int) -> tuple[int, int]:
        return self.width[sample_id], self.height[sample_id]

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
