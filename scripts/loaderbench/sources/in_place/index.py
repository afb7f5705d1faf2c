"""Chooses the samples of a source that loaders will read where they lie, and reads them too."""

import json
import math
import random
from collections.abc import Callable
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import fmean
from typing import Any

from loaderbench.errors import UserError
from loaderbench.model import paths
from loaderbench.model.datasets import DatasetSpec, Manifest
from loaderbench.model.in_place import IMAGES, INDEX, SHARDS, Row, by_file, read_rows
from loaderbench.model.paths import SMALL_SAMPLES
from loaderbench.model.records import read_record
from loaderbench.model.store import Index, StoredDataset
from loaderbench.sources.detection import list_files
from loaderbench.sources.in_place.discovery import Discovery, container_of, discover
from loaderbench.sources.in_place.parts import read_member, start_of_parquet, start_of_shard
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import Listing, listing_of
from loaderbench.sources.text import Decoder
from loaderbench.sources.tree import File, Tree, reading
from loaderbench.sources.value_range import add_value_range
from loaderbench.system.files import write_text
from loaderbench.workloads.source_files import medium_of
from loaderbench_runtime.decoding import Decoding

PARTS = 32  # so that up to this many workers each have some
FEWEST_IN_A_PART = 16


def list_in_place(spec: DatasetSpec) -> tuple[Listing, dict[str, Row]]:
    """Lists a source in place, with the index rows of samples that lie inside other files."""
    found, rows = discover(spec), dict[str, Row]()
    if found.kind == IMAGES:
        listing = list_files(_source(found.files, spec))
        if listing.read is not File.read:
            raise UserError(f"the layout '{listing.layout}' cannot be measured in place.")
        listed = (listing.available or 0) / sum(bool(medium_of(n)) for n in found.files)
        listing.available = found.estimate and round(found.estimate * listed)
    else:
        listing, rows = _list_parts(found, spec)
    add_value_range(listing, spec)
    listing.notes += found.notes
    listing.notes.append(
        "It was measured in place. Only a part of it was looked at, so its size is an estimate."
        if listing.available
        else "It was measured in place, and is too large to count. Give its size as `full_samples`."
    )
    return listing, rows


def _source(files: Tree, spec: DatasetSpec) -> Source:
    return Source(files, spec, Decoder(spec.encoding))


def _list_parts(found: Discovery, spec: DatasetSpec) -> tuple[Listing, dict[str, Row]]:
    source, wanted = _source(found.files, spec), spec.samples or 1
    start_of = start_of_shard if found.kind == SHARDS else start_of_parquet
    each = max(FEWEST_IN_A_PART, math.ceil(wanted / min(PARTS, len(found.files))))
    parts, count = [], 0
    for name in random.Random(spec.seed).sample(list(found.files), len(found.files)):
        if count < wanted:
            parts.append(start_of(source, name, min(each, wanted - count)))
            count += len(parts[-1].samples)
    samples = [sample for part in parts for sample in part.samples]
    listing = listing_of(found.kind, _reader(source), (e for e, _row in samples), parts[0].task)
    listing.available = found.estimate and round(found.estimate * fmean(p.holds for p in parts))
    listing.skipped, listing.boxes_are_shares = source.skipped, parts[0].boxes_are_shares
    listing.notes = list(dict.fromkeys([*source.notes, *source.text.guesses.values()]))[:5]
    return listing, {entry.name: row for entry, row in samples}


def _reader(source: Source) -> Callable[[Any], bytes]:
    """A function that reads a sample's bytes, given its row's `place`."""
    if source.spec.in_place == IMAGES:
        return lambda place: source.files[place].read()
    if source.spec.in_place == SHARDS:
        return lambda place: read_member(source.files[place[0]], *place[1:])
    from loaderbench.sources.layouts.parquet import Cursor  # pyarrow is slow to import

    return Cursor(source).read


def save_rows(index: Index, known: dict[str, Row], folder: Path) -> None:
    """The small index is for the epochs that show a loader's fixed cost."""
    rows = [
        known.get(name, Row(name, 0, end=length, place=name))._replace(target=target)
        for name, length, target in zip(index.name, index.length, index.target, strict=True)
    ]
    in_turns = chain(*zip_longest(*(each.values() for each in by_file(rows).values())))
    few = [row for _id, row in islice(filter(None, in_turns), SMALL_SAMPLES)]
    write_text(folder / INDEX, json.dumps(rows))
    write_text(Path(paths.small_copy(folder / INDEX)), json.dumps(few))


class _InPlace(StoredDataset):
    def __init__(self, folder: Path, spec: DatasetSpec, decoding: Decoding) -> None:
        super().__init__(folder, decoding)
        self._rows, container = read_rows(folder / INDEX), container_of(spec)[0]
        files = {row.file: File((row.file,), row.file, container) for row in self._rows}
        self._read = _reader(_source(files, spec))

    def encoded(self, sample_id: int) -> bytes:
        with reading(self.index.name[sample_id]):
            return self._read(self._rows[sample_id].place)


def open_dataset(folder: Path) -> StoredDataset:
    """Opens a dataset for the harness. Data in place is read from its source, sample by sample."""
    manifest = read_record(Manifest, folder / paths.MANIFEST)
    if manifest.spec.in_place:
        return _InPlace(folder, manifest.spec, manifest.decoding)
    return StoredDataset(folder, manifest.decoding)
