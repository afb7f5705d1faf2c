"""Collects prepared samples into a stored dataset, in an order that their content decides."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from statistics import fmean
from typing import Any, BinaryIO, NamedTuple

from loaderbench.errors import UserError
from loaderbench.model.datasets import Content, DatasetSpec
from loaderbench.model.store import Index, StoredTarget
from loaderbench.model.understood import Doubt
from loaderbench.sources.listing import Entry, Listing
from loaderbench.sources.skipping import check_skipped
from loaderbench.workloads.contract import Unusable, Usable
from loaderbench.workloads.medium import medium_named
from loaderbench_runtime.decoding import Decoding

MOST_NOTES = 5


class Packed(NamedTuple):
    name: str
    offset: int
    length: int
    extent: Sequence[int]
    target: Any
    sha256: bytes
    conversion: str | None


class Packer:
    def __init__(self, store: BinaryIO | None, listing: Listing, spec: DatasetSpec) -> None:
        """Starts an empty dataset. Without a file for the samples, it only describes them."""
        self._store, self._task, self._keep_bytes = store, listing.task, spec.keep_bytes
        self._about_clipping = str if spec.value_range else Doubt  # the user may have chosen it
        self._names = medium_named(spec.medium).extent_names
        self._boxes_are_shares = listing.boxes_are_shares
        self.rows: list[Packed] = []
        self._listing, self._rotates, self._max_skipped = listing, False, spec.max_skipped
        self.unusable: list[tuple[str, str]] = []
        self._remarks: dict[str, list[str]] = {}  # the samples that each note or doubt is about

    def __len__(self) -> int:
        return len(self.rows)

    def add(
        self,
        entry: Entry,
        result: Usable | Unusable,
        among: int,
        place: tuple[int, int] | None = None,
    ) -> bool:
        """Takes one of so many entries, and says whether it was usable.

        With `place`, an offset and a length, its bytes are not for the store.
        """
        if isinstance(result, Unusable):
            self.unusable.append((entry.name, result.reason))
            check_skipped(self.unusable, among, self._max_skipped)
            return False
        if place is None:
            assert result.encoded is not None
            place = self._store.tell() if self._store else 0, len(result.encoded)
            if self._store:
                self._store.write(result.encoded)
        self._describe(entry, result, *place)
        return True

    def end_filling(self) -> None:
        self._listing.skipped += self.unusable
        if not self.rows:
            example = "".join(f" ({name}: {reason})" for name, reason in self._listing.skipped[:1])
            raise UserError(f"the source holds no usable sample{example}.")

    def _describe(self, entry: Entry, sample: Usable, offset: int, length: int) -> None:
        target, (across, down) = entry.target, sample.scale
        if self._boxes_are_shares:
            sides = sample.extent
            target = [[*(round(b[n] * sides[n % 2], 3) for n in range(4)), b[4]] for b in target]
        elif self._task == "boxes" and (across, down) != (1, 1):
            target = [[x * across, y * down, w * across, h * down, c] for x, y, w, h, c in target]
        self._rotates |= sample.rotates
        for remark in filter(None, [self._about_clipping(sample.clipping), Doubt(sample.doubt)]):
            self._remarks.setdefault(remark, []).append(entry.name)
        facts = sample.sha256, sample.conversion
        self.rows.append(Packed(entry.name, offset, length, sample.extent, target, *facts))

    def finish(self, seed: int | None, classes: list[str] | None = None) -> tuple[Index, Content]:
        """Shuffles the rows by the seed, if there is one, and describes the whole dataset."""
        rows = self.rows if seed is None else _shuffled(self.rows, seed)
        classes = classes or class_order(class_names((row.target for row in rows), self._task))
        unusual = Counter(row.conversion for row in rows if row.conversion)
        conversions = Counter[str]() if self._keep_bytes else unusual
        numbers = {name: number for number, name in enumerate(classes)}
        index = Index(
            name=[row.name for row in rows],
            offset=[row.offset for row in rows],
            length=[row.length for row in rows],
            extents={name: [row.extent[n] for row in rows] for n, name in enumerate(self._names)},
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
            mixed_sizes=any(len(set(column)) > 1 for column in index.extents.values()),
            mean_extent={name: fmean(column) for name, column in index.extents.items()},
            converted=conversions.total(),
            unconverted=unusual.total() - conversions.total(),
            conversions=dict(sorted(conversions.items())),
            decoding=self._decoding(sorted(unusual)),
            tokenization=self._listing.tokenization,
            from_single_files=self._listing.from_single_files,
        )

    def _decoding(self, unusual: list[str]) -> Decoding:
        """The dataset's decoding.

        Re-encoded files keep their range, since it decided their pixels.
        """
        return Decoding(
            self._rotates, self._listing.value_range, unusual if self._keep_bytes else []
        )

    def notes(self) -> list[str]:
        """What only reading the samples could show. Some are doubts."""
        notes = [
            type(remark)(f"{len(names):,} files, such as {min(names)}, {remark}.")
            for remark, names in self._remarks.items()
        ]
        notes.sort(key=lambda note: not isinstance(note, Doubt))  # so that none is cut off
        return notes[:MOST_NOTES] + self._misplaced_boxes()

    def _misplaced_boxes(self) -> list[str]:
        """Doubts the boxes if many leave their image, since they may be in another form."""
        reaches = [
            max((x + w) / row.extent[0], (y + h) / row.extent[1])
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
    """Sorts class names as torchvision does, or by value if they are all numbers."""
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
