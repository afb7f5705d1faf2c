"""Parquet files that hold the images: Hugging Face's, and img2dataset's.

`parquet` has a column of image bytes. It also reads a folder from `save_to_disk`.
"""

import errno
import json
import posixpath
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from loaderbench.errors import UserError, suggest
from loaderbench.model.understood import Doubt
from loaderbench.sources.layouts.columns import (
    Columns,
    Meaning,
    UnclearError,
    merge_combinations,
    split_column,
)
from loaderbench.sources.layouts.parquet_files import (
    ArrowFile,
    columns_of_bytes,
    open_parquet,
    reading_parquet,
    rows_of,
    rows_without_images,
)
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.layouts.unused import name_unused_columns
from loaderbench.sources.listing import UNLABELLED, Entry, Listing, listing_of
from loaderbench.sources.names import names_a_mask
from loaderbench.sources.splits import ORDER, TRAIN, choose_split, present_as, splits_of_files
from loaderbench.workloads.medium import Capability, medium_named

IMAGE_COLUMNS = ("image", "img", "jpg", "png", "webp")
ROWS_AT_ONCE, LOOKED_AT = 64, 1000

Place = tuple[str, int, int]  # file, row group, row in the group


def read_parquet(source: Source, names: list[str], most_rows: int | None = None) -> Listing:
    """Lists parquet files. With `most_rows`, only so many are taken from the start of each."""
    source.explained.update(names)
    by_name = splits_of_files(names, source.notes)
    wanted = present_as(source.spec.split, set(by_name.values()))
    first = next((n for n in names if by_name[n] == wanted), names[0])
    with reading_parquet(first):
        sample = list(islice(rows_without_images(source, first), LOOKED_AT))
    # The Hub calls the one file of a dataset `train`, whatever splits its rows have.
    are_told_apart = bool(set(by_name.values()) - {None, TRAIN})
    by_column = None if are_told_apart else split_column(list(next(iter(sample), {})), sample)
    if not by_column:
        names = _of_one_split(source, by_name)
    has_masks, meaning = medium_named(source.spec.medium).can(Capability.PAIRS), None
    with reading_parquet(names[0]):
        if not has_masks:
            meaning = _meaning(source, names[0], by_column and by_column[0], most_rows)
    found: list[tuple[Entry, str | None]] = []
    for name in names:
        with reading_parquet(name):
            found += islice(_entries(source, name, meaning, by_column), most_rows)
    if by_column:
        source.split_counts = {s: n for s, n in Counter(s for _e, s in found).items() if s}
        source.split = choose_split(source.split_counts, source.spec.split, source.notes)
    entries = [entry for entry, split in found if not by_column or split == source.split]
    if has_masks:  # a file of the first split is looked at, so that a value means the same in each
        return _with_masks(source, entries, min(by_name, key=lambda n: by_name[n] != TRAIN))
    return _listing(source, entries, meaning, names)


def _with_masks(source: Source, entries: list[Entry], first: str) -> Listing:
    pairing = medium_named(source.spec.medium).pairing()
    with reading_parquet(first):
        column = _mask_column(source, file := open_parquet(source, first), first)
        cells = (
            cell for batch in file.iter_batches(ROWS_AT_ONCE, None, [column]) for cell in batch[0]
        )
        is_binary, _has_ignored, notes = pairing.glance_at_masks(
            _bytes_in(each) for each in islice(cells, ROWS_AT_ONCE)
        )
    images, masks = Cursor(source), Cursor(source, column)

    def read(place: Place) -> bytes:
        return pairing.packed(images.read(place), masks.read(place), is_binary)

    listing = listing_of("parquet", read, (e._replace(target=column) for e in entries), "masks")
    return replace(listing, why=f"{first} holds images, and masks in '{column}'", notes=notes)


def _mask_column(source: Source, file: pq.ParquetFile, name: str) -> str:
    others = [each for each in columns_of_bytes(file) if each != image_column(source, file, name)]
    asked = source.spec.label_column
    if asked in others or (len(others) == 1 and not asked):
        return asked or others[0]
    if not others:
        raise UserError(f"{name} has no column of masks beside its images.")
    choices = " or ".join(f"`label_column: {each}`" for each in others)
    raise UserError(f"{name}: it is unclear which column holds the masks. Set {choices}.")


def _listing(
    source: Source, entries: list[Entry], meaning: Meaning | None, names: list[str]
) -> Listing:
    targets = {entry.name: entry.target for entry in entries if entry.target is not None}
    # Hugging Face marks a test set's unknown labels with -1.
    if not meaning or not targets or all(target == "-1" for target in targets.values()):
        meaning, targets = None, {entry.name: UNLABELLED for entry in entries}
    source.skipped += [(e.name, "no label or caption") for e in entries if e.name not in targets]
    kept = (e._replace(target=targets[e.name]) for e in entries if e.name in targets)
    notes = [*meaning.notes, *merge_combinations(names[0], targets, meaning)] if meaning else []
    for own, _count in Counter(map(posixpath.basename, names)).most_common(1):
        if len(alike := [name for name in names if posixpath.basename(name) == own]) > 1:
            note = (
                f"Both {alike[0]} and {alike[1]} are used, and their rows are pooled. If they are "
                "two configurations of one dataset, name one folder as the `source`."
            )
            notes.append(source.doubt(note))
    task = meaning.task if meaning else "labels"
    return replace(
        listing_of("parquet", Cursor(source).read, kept, task),
        why=f"{names[0]} holds {source.spec.medium}{f', and {meaning.said}' if meaning else ''}",
        notes=notes,
        boxes_are_shares=bool(meaning and meaning.boxes_are_shares),
    )


def _of_one_split(source: Source, by_name: dict[str, str | None]) -> list[str]:
    source.split = choose_split(by_name.values(), source.spec.split, source.notes)
    if source.spec.split and not source.split and not source.spec.in_place:
        raise UserError(f"split: the source has no split '{source.spec.split}'.")
    for split in ORDER:
        if split not in by_name.values():
            continue
        source.split_counts[split] = None
        with suppress(pa.ArrowException, OSError):  # a file of another split may be damaged
            files = (open_parquet(source, n) for n, own in by_name.items() if own == split)
            source.split_counts[split] = sum(file.metadata.num_rows for file in files)
    return [name for name, split in by_name.items() if split == source.split]


def image_column(source: Source, file: pq.ParquetFile, name: str) -> str:
    columns, wanted = columns_of_bytes(file), source.spec.image_column
    if not columns:
        raise UserError(
            f"{name} has no column of image bytes. If it holds URLs, fetch them with img2dataset."
        )
    if wanted and wanted not in columns:
        raise UserError(
            f"image_column: {name} has no images in '{wanted}'. {suggest(wanted, columns)}"
        )
    photos = [each for each in columns if not names_a_mask(each)]
    own = medium_named(source.spec.medium).reads or source.spec.medium
    known = [each for each in (wanted, own, *IMAGE_COLUMNS) if each and each in columns]
    if not known and len(photos or columns) > 1:
        choices = " or ".join(f"`image_column: {each}`" for each in photos or columns)
        raise UserError(f"{name} has several columns of images. Set {choices}.")
    return (known or photos or columns)[0]


def _meaning(source: Source, name: str, split: str | None, most: int | None) -> Meaning | None:
    file = open_parquet(source, name)
    chosen, images = image_column(source, file, name), columns_of_bytes(file)
    if (others := [each for each in images if each != chosen]) and not source.spec.image_column:
        remark = (
            f"`image_column: {chosen}` takes the samples, and `image_column: {others[0]}` those."
        )
        remark += " `medium: masks` takes them as the targets." * any(map(names_a_mask, others))
        source.leave_out("columns of masks or other images", others, Doubt(remark))
    names = [each for each in file.schema_arrow.names if each not in (*images, split)]
    sample = list(islice(rows_of(file, names), min(LOOKED_AT, most or LOOKED_AT)))
    declared = {each: found for each in names if (found := _class_names(file, each))}
    columns, meaning = Columns(name, names, sample, source.spec, declared), None
    try:
        meaning = columns.meaning()
    except UnclearError as error:
        if source.spec.label_column or declared:
            raise
        source.notes.append(Doubt(error))
    name_unused_columns(source, columns.unused(meaning))
    return meaning


def _class_names(file: pq.ParquetFile, column: str) -> list[str]:
    """The names of a Hugging Face ClassLabel, which may lie in a list or beside boxes."""

    def search(feature: Any) -> list[Any]:
        if isinstance(feature, dict) and isinstance(feature.get("names"), list):
            return feature["names"]
        inner = feature.values() if isinstance(feature, dict) else feature
        return (
            next(filter(None, map(search, inner)), []) if isinstance(feature, dict | list) else []
        )

    try:
        features = json.loads(file.schema_arrow.metadata[b"huggingface"])["info"]["features"]
        names = [str(name) for name in search(features[column])]
    except (TypeError, KeyError, ValueError):
        return []
    # ImageNet has two classes called "crane".
    counts = Counter(names)
    return [f"{name} ({n})" if counts[name] > 1 else name for n, name in enumerate(names)]


def _entries(
    source: Source, name: str, meaning: Meaning | None, by_column: Any
) -> Iterator[tuple[Entry, str | None]]:
    """Yields a file's entries, each with its row's split."""
    file = open_parquet(source, name)
    needed = [*(meaning.columns if meaning else []), *(by_column or [])[:1]]
    if absent := set(needed) - set(file.schema_arrow.names):
        raise UserError(
            f"{name} lacks the column '{min(absent)}', which the other parquet files have."
        )
    images = image_column(source, file, name)
    places = (
        (group, row, present)
        for group in range(file.num_row_groups)
        for row, present in enumerate(_has_image(file, group, images))
    )
    for number, (cells, (*place, present)) in enumerate(
        zip(rows_of(file, needed), places, strict=False)
    ):
        if present:
            entry = Entry(f"{name}#{number}", meaning and meaning.target(cells), (name, *place))
            yield entry, by_column and by_column[1](cells[by_column[0]])
        else:
            source.skipped.append((f"{name}#{number}", "no image: its download failed"))


def _has_image(file: pq.ParquetFile, group: int, column: str) -> list[bool]:
    """Says of each row in a group whether it has an image, from statistics where those tell."""
    if isinstance(file, ArrowFile):
        return [True] * file.metadata.num_rows
    metadata = file.metadata.row_group(group)
    chunks = map(metadata.column, range(metadata.num_columns))
    chunk = next(each for each in chunks if each.path_in_schema in (column, f"{column}.bytes"))
    if chunk.path_in_schema != column or (chunk.is_stats_set and chunk.statistics.null_count == 0):
        return [True] * metadata.num_rows
    if "status" in file.schema_arrow.names:
        statuses = file.read_row_group(group, ["status"])["status"].to_pylist()
        return [status == "success" for status in statuses]
    batches = file.iter_batches(ROWS_AT_ONCE, [group], [column])
    return [valid for batch in batches for valid in batch[column].is_valid().to_pylist()]


class Cursor:
    """Moves forward through one row group at a time, and opens no group that is not asked for."""

    def __init__(self, source: Source, column: str | None = None) -> None:
        self._source, self._column = source, column
        self._name = ""
        self._file: Any = None
        self._next: Place = ("", 0, 0)
        self._cells: Iterator[Any] = iter(())

    def read(self, place: Place) -> bytes:
        name, group, row = place
        try:
            if name != self._name:
                self._file, self._name = open_parquet(self._source, name), name
            if self._next[:2] != (name, group) or self._next[2] > row:
                column = self._column or image_column(self._source, self._file, name)
                batches = self._file.iter_batches(ROWS_AT_ONCE, [group], [column])
                self._cells = (cell for batch in batches for cell in batch[0])
                self._next = (name, group, 0)
            skipped, self._next = row - self._next[2], ("", 0, 0)
            cell = next(islice(self._cells, skipped, None))
            self._next = (name, group, row + 1)
        except pa.ArrowException as error:
            raise OSError(errno.EIO, str(error)) from error
        return _bytes_in(cell)


def _bytes_in(cell: Any) -> bytes:
    value = cell.as_py()
    return (value["bytes"] if isinstance(value, dict) else value) or b""
