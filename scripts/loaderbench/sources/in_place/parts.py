"""The samples at the start of a shard or of a parquet file, which is all that is read of it."""

import math
import re
import tarfile
from collections.abc import Iterator
from itertools import groupby, islice
from typing import IO, NamedTuple

from loaderbench.errors import UserError
from loaderbench.model.in_place import Row
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import UNLABELLED, Entry
from loaderbench.sources.tree import File, reading
from loaderbench.workloads.source_files import suffix_of

# WebDataset's rule: a key ends at the first dot of the last part of a member's path.
_MEMBER = re.compile(r"((?:.*/)?[^./]+)\.([^/]*)")
_TASKS = {"cls": "labels", "txt": "captions"}


class Part(NamedTuple):
    task: str
    samples: list[tuple[Entry, Row]]  # a row's target is still to be filled in
    holds: float  # about how many samples, in the whole file
    boxes_are_shares: bool = False


def start_of_shard(source: Source, name: str, count: int) -> Part:
    file, samples, tasks = source.files[name], [], []
    with reading(name), file.open() as raw, tarfile.open(fileobj=raw, mode="r:") as archive:
        for key, members in islice(_by_key(archive), count):
            images = [field for field in members if source.is_sample(f".{field}")]
            asked = [
                field for field in members if field == (source.spec.image_column or "").lower()
            ]
            field = max(asked or images or members, key=lambda each: members[each].size)
            task, target = _target(source, members, raw)
            end = max(m.offset_data + 512 * math.ceil(m.size / 512) for m in members.values())
            place = name, members[field].offset_data, members[field].size
            samples.append(
                (Entry(f"{name}#{key}", target, place), Row(name, 0, key, field, end, place))
            )
            tasks.append(task)
    if len({row.key for _entry, row in samples}) < len(samples):
        raise UserError(f"{name} is no WebDataset shard: a sample's files must follow each other.")
    size = file.container.size(file.key)
    holds = len(samples) if len(samples) < count else count * size / samples[-1][1].end
    return Part(max(tasks or ["labels"], key=tasks.count), samples, holds)


def _by_key(archive: tarfile.TarFile) -> Iterator[tuple[str, dict[str, tarfile.TarInfo]]]:
    named = ((_MEMBER.fullmatch(each.name), each) for each in archive if each.isfile())
    found = ((match[1], match[2].lower(), each) for match, each in named if match)
    for key, members in groupby(found, lambda each: each[0]):
        yield key, {field: member for _key, field, member in members}


def _target(
    source: Source, members: dict[str, tarfile.TarInfo], shard: IO[bytes]
) -> tuple[str, str]:
    for suffix, task in _TASKS.items():
        for field, member in members.items():
            if suffix_of(field) == suffix:
                shard.seek(member.offset_data)
                return task, source.text.decode(member.name, shard.read(member.size)).strip()
    return "labels", UNLABELLED


def read_member(file: File, start: int, size: int) -> bytes:
    with file.open() as shard:
        shard.seek(start)
        return shard.read(size)


def start_of_parquet(source: Source, name: str, count: int) -> Part:
    from loaderbench.sources.layouts import parquet, parquet_files  # pyarrow is slow to import

    listing, file = (
        parquet.read_parquet(source, [name], count),
        parquet_files.open_parquet(source, name),
    )
    column, rows = parquet.image_column(source, file, name), file.metadata.num_rows
    row_bytes, samples = source.files[name].container.size(name) / max(1, rows), []
    for entry in sorted(
        (e for group in listing.groups.values() for e in group()), key=lambda e: e.place
    ):
        number = int(entry.name.rpartition("#")[2])
        samples.append(
            (entry, Row(name, 0, number, column, int((number + 1) * row_bytes), entry.place))
        )
    return Part(listing.task, samples, rows, listing.boxes_are_shares)
