"""Collects prepared samples into a stored dataset, in an order that their content decides."""

import hashlib
import json
import re
from collections import Counter
from typing import Any, BinaryIO, NamedTuple

from loaderbench.datasets.listing import Entry
from loaderbench.model.datasets import Content
from loaderbench.model.store import Index, StoredTarget
from loaderbench.workloads.contract import Usable


class _Row(NamedTuple):
    name: str
    offset: int
    length: int
    width: int
    height: int
    target: Any
    sha256: bytes


class Packer:
    def __init__(self, images: BinaryIO, task: str) -> None:
        self._images = images
        self._task = task
        self._rows: list[_Row] = []
        self._conversions: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, entry: Entry, image: Usable) -> None:
        assert image.encoded is not None
        place = self._images.tell(), len(image.encoded)
        self._images.write(image.encoded)
        size = image.width, image.height
        self._rows.append(_Row(entry.name, *place, *size, entry.target, image.sha256))
        if image.conversion:
            self._conversions[image.conversion] += 1

    def finish(self, seed: int) -> tuple[Index, Content]:
        rows = _shuffled(self._rows, seed)
        classes = self._classes()
        numbers = {name: number for number, name in enumerate(classes)}
        index = Index(
            name=[row.name for row in rows],
            offset=[row.offset for row in rows],
            length=[row.length for row in rows],
            width=[row.width for row in rows],
            height=[row.height for row in rows],
            target=[self._stored_target(row.target, numbers) for row in rows],
        )
        digest = hashlib.sha256(self._task.encode())
        for row, target in zip(rows, index.target, strict=True):
            digest.update(row.sha256 + json.dumps(target).encode())
        return index, Content(
            samples=len(rows),
            task=self._task,
            classes=classes,
            digest=digest.hexdigest(),
            bytes=sum(index.length),
            mixed_sizes=len(set(index.width)) > 1 or len(set(index.height)) > 1,
            mean_width=sum(index.width) / len(rows),
            mean_height=sum(index.height) / len(rows),
            converted=self._conversions.total(),
            conversions=dict(sorted(self._conversions.items())),
        )

    def _classes(self) -> list[str]:
        names = set()
        if self._task == "labels":
            names = {row.target for row in self._rows}
        elif self._task == "boxes":
            names = {box[4] for row in self._rows for box in row.target}
        # Plain order, as torchvision has it, unless the names are numbers.
        numeric = all(re.fullmatch(r"-?[0-9]{1,18}", name) for name in names)
        return sorted(sorted(names), key=int) if numeric else sorted(names)

    def _stored_target(self, target: Any, numbers: dict[str, int]) -> StoredTarget:
        if self._task == "labels":
            return numbers[target]
        if self._task == "boxes":
            return json.dumps([[*box[:4], numbers[box[4]]] for box in target])
        return str(target)


def _shuffled(rows: list[_Row], seed: int) -> list[_Row]:
    """The same images give the same order, whatever their names and their source's layout."""
    copies: Counter[bytes] = Counter()

    def key(row: _Row) -> bytes:
        copies[row.sha256] += 1  # keeps copies of one image apart
        return hashlib.sha256(row.sha256 + f"{seed}/{copies[row.sha256]}".encode()).digest()

    rows.sort(key=lambda row: (row.sha256, str(row.target), row.name))
    rows.sort(key=key)
    return rows
