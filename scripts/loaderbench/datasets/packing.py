"""Collects prepared samples into a stored dataset, in an order that their content decides."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, BinaryIO, NamedTuple

from loaderbench.datasets.listing import Entry, Listing
from loaderbench.model.datasets import Content
from loaderbench.model.decoding import Decoding
from loaderbench.model.store import Index, StoredTarget
from loaderbench.model.understood import Doubt
from loaderbench.workloads.contract import Usable

MOST_NOTES = 5


class Packed(NamedTuple):
    name: str
    offset: int
    length: int
    width: int
    height: int
    target: Any
    sha256: bytes
    conversion: str | None


class Packer:
    def __init__(self, images: BinaryIO | None, listing: Listing, keep_bytes: bool = True) -> None:
        """Without a file for the images, it only describes them."""
        self._images, self._task, self._keep_bytes = images, listing.task, keep_bytes
        self._boxes_are_shares = listing.boxes_are_shares
        self.rows: list[Packed] = []
        self._listing, self._rotates = listing, False
        self._remarks: dict[str, list[str]] = {}  # the samples that each note or doubt is about

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, entry: Entry, image: Usable) -> None:
        assert image.encoded is not None
        place = self._images.tell() if self._images else 0, len(image.encoded)
        if self._images:
            self._images.write(image.encoded)
        self.describe(entry, image, *place)

    def describe(self, entry: Entry, image: Usable, offset: int, length: int) -> None:
        """Of an image that is in the file already."""
        target, (across, down) = entry.target, image.scale
        if self._boxes_are_shares:
            sides = image.width, image.height
            target = [[*(round(b[n] * sides[n % 2], 3) for n in range(4)), b[4]] for b in target]
        elif self._task == "boxes" and (across, down) != (1, 1):
            target = [[x * across, y * down, w * across, h * down, c] for x, y, w, h, c in target]
        self._rotates |= image.rotates
        for remark in filter(None, [image.note, Doubt(image.doubt)]):
            self._remarks.setdefault(remark, []).append(entry.name)
        size, facts = (image.width, image.height), (image.sha256, image.conversion)
        self.rows.append(Packed(entry.name, offset, length, *size, target, *facts))

    def finish(self, seed: int | None, classes: list[str] | None = None) -> tuple[Index, Content]:
        """Without a seed, they stay in the order in which they came."""
        rows = self.rows if seed is None else _shuffled(self.rows, seed)
        classes = classes or class_order(class_names((row.target for row in rows), self._task))
        unusual = Counter(row.conversion for row in rows if row.conversion)
        conversions = Counter[str]() if self._keep_bytes else unusual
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
            converted=conversions.total(),
            unconverted=unusual.total() - conversions.total(),
            conversions=dict(sorted(conversions.items())),
            decoding=self._decoding(sorted(unusual)),
            tokenization=self._listing.tokenization,
            from_single_files=self._listing.from_single_files,
        )

    def _decoding(self, unusual: list[str]) -> Decoding:
        """Re-encoded files keep their range on record, since it decided their pixels."""
        return Decoding(
            self._rotates, self._listing.value_range, unusual if self._keep_bytes else []
        )

    def notes(self) -> list[str]:
        """What only reading the samples could show. Some are doubts."""
        notes = [
            type(remark)(f"{len(names):,} files, such as {min(names)}, {remark}.")
            for remark, names in self._remarks.items()
        ]
        return notes[:MOST_NOTES] + self._misplaced_boxes()

    def _misplaced_boxes(self) -> list[str]:
        """Boxes that leave their image were probably read in the wrong form."""
        reaches = [
            max((x + w) / row.width, (y + h) / row.height)
            for row in (self.rows if self._task == "boxes" else [])
            for x, y, w, h, _class in row.target
        ]
        outside = sum(reach > 1.1 for reach in reaches)
        note = Doubt(
            f"{outside:,} of {len(reaches):,} boxes reach well past their image. Were the images "
            "resized, or does the table need another `box_format`?"
        )
        return [note] if outside > 0.05 * len(reaches) else []

    def _stored_target(self, target: Any, numbers: dict[str, int]) -> StoredTarget:
        if self._task == "labels":
            return numbers[target]
        if self._task == "boxes":
            return json.dumps([[*box[:4], numbers[box[4]]] for box in target])
        return str(target)


def class_names(targets: Iterable[Any], task: str) -> set[str]:
    if task == "boxes":
        return {box[4] for boxes in targets for box in boxes}
    return set(targets) if task == "labels" else set()


def class_order(names: Collection[str]) -> list[str]:
    """Plain order, as torchvision has it, unless the names are numbers."""
    numeric = all(re.fullmatch(r"-?[0-9]{1,18}", name) for name in names)
    return sorted(sorted(names), key=int) if numeric else sorted(names)


def _shuffled(rows: list[Packed], seed: int) -> list[Packed]:
    """The same images give the same order, whatever their names and their source's layout."""
    copies: Counter[bytes] = Counter()

    def key(row: Packed) -> bytes:
        copies[row.sha256] += 1  # keeps copies of one image apart
        return hashlib.sha256(row.sha256 + f"{seed}/{copies[row.sha256]}".encode()).digest()

    rows.sort(key=lambda row: (row.sha256, str(row.target), row.name))
    rows.sort(key=key)
    return rows
