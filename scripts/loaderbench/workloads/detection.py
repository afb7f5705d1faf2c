"""Tells a source's medium from the names of its files, and from a glance into packed ones.

The medium is that of most of a source's files, and images lose a tie, since they may be thumbnails.
Text in an archive needs the key `medium`. FFCV, DALI, Hub, Deep Lake, the recipe `gpu`, the
built-in models and `short_side` take only plain images.
"""

import json
import os
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from typing import IO

from loaderbench.workloads.medium import all_media
from loaderbench.workloads.source_files import (
    FEW_IMAGES,
    TEXT_COLUMNS,
    archive_stem,
    documents_among,
    example_columns,
    holds_documents,
    inner_suffix,
    is_columnar,
    medium_of,
    suffix_of,
)
from loaderbench_runtime.spec import DEFAULT_MEDIUM

MEMBERS_SEEN = 50
MOST_STRAY_FILES = 100
_MANY_TIMES, _SMALL_CORPUS_BYTES = 10, 2**16
_GLANCED_BYTES = 2**22
TEXT, EXAMPLES = "text", "examples"

Opener = Callable[[str], IO[bytes]]


def are_stray(count: int, their_bytes: int, packed_bytes: int) -> bool:
    """Whether single files are only banners or thumbnails beside a dataset's packed files."""
    return packed_bytes >= their_bytes * (1 if count <= FEW_IMAGES else _MANY_TIMES)


def detect_medium(names: Sequence[str], open_file: Opener) -> str:
    found = _of_single_files(names)
    if found and not _lie_beside_the_data(names, open_file):
        return found
    if archives := list(filter(archive_stem, names)):
        members = [name for name, _size in first_members(archives[0], open_file)]
        return _of_single_files(members) or DEFAULT_MEDIUM
    if tables := [name for name in names if is_columnar(name)]:
        return _of_parquet(tables[0], open_file)
    is_cifar = any("_batch" in name.rpartition("/")[2] for name in names)
    if is_cifar or not (documents := documents_among(names)):
        return DEFAULT_MEDIUM
    return EXAMPLES if example_columns(_first_keys(documents[0], open_file)) else TEXT


def _first_keys(name: str, open_file: Opener) -> list[str]:
    """The keys of the first record in a file of JSON."""
    with suppress(Exception), open_file(name) as file:
        if inner_suffix(name) in ("json", "jsonl", "ndjson"):
            unpacked = file
            if codec := {"gz": "gzip", "zst": "zstd"}.get(suffix_of(name)):
                from pyarrow import CompressedInputStream  # slow to import

                unpacked = CompressedInputStream(file, codec)
            start = unpacked.read(_GLANCED_BYTES).decode(errors="ignore").replace("\0", "")
            return list(json.JSONDecoder().raw_decode(start, start.index("{"))[0])
    return []


def _of_single_files(names: Sequence[str]) -> str | None:
    """The medium of most. Images lose a tie, since each video or track may have a picture."""
    counts = Counter(filter(None, map(medium_of, names)))
    return max(counts, key=lambda each: (counts[each], each != DEFAULT_MEDIUM), default=None)


def _lie_beside_the_data(names: Sequence[str], open_file: Opener) -> bool:
    """Whether the single files are a few pictures beside archives, parquet files or a corpus."""

    def size_of(name: str) -> int:
        with suppress(OSError), open_file(name) as file:
            return file.seek(0, os.SEEK_END)
        return 0

    single = list(filter(medium_of, names))
    if len(single) > MOST_STRAY_FILES:
        return False
    packed = [name for name in names if archive_stem(name) or is_columnar(name)]
    their_bytes = sum(map(size_of, single)) if len(names) > len(single) else 0
    if packed:
        return are_stray(len(single), their_bytes, sum(map(size_of, packed[:MOST_STRAY_FILES])))
    documents = list(filter(holds_documents, names))
    if not documents or medium_of(single[0]) != DEFAULT_MEDIUM:
        return False
    # A table of labels, or a file of boxes for each image, is no corpus however few they are.
    stems = {PurePath(name).stem for name in single}
    if any(PurePath(name).stem in stems for name in documents):
        return False
    are_many = len(documents) >= _MANY_TIMES * max(len(single), FEW_IMAGES)
    return are_many or sum(map(size_of, documents)) >= max(_SMALL_CORPUS_BYTES, their_bytes)


def first_members(archive: str, open_file: Opener) -> list[tuple[str, int]]:
    """An archive's first names and sizes. Empty for other files, and for damaged ones."""
    with suppress(Exception), open_file(archive) as file:
        if suffix_of(archive) == "zip":
            return [(each.filename, each.file_size) for each in zipfile.ZipFile(file).infolist()]
        with tarfile.open(fileobj=file) as tar:
            return [(each.name, each.size) for each in islice(tar, MEMBERS_SEEN)]
    return []


def _of_parquet(name: str, open_file: Opener) -> str:
    with suppress(Exception), open_file(name) as file:
        from pyarrow import ipc, parquet  # slow to import

        is_arrow = suffix_of(name) == "arrow"
        schema = ipc.open_stream(file).schema if is_arrow else parquet.read_schema(file)
        packed = {field.name.lower() for field in schema if "binary" in str(field.type)}
        headings = {each.lower().replace("_", "") for each in schema.names}
        if "image" not in packed and (
            media := packed & {each.name for each in all_media() if each.suffixes}
        ):
            return min(media)
        if not packed and example_columns(schema.names):
            return EXAMPLES
        # A table of captions and URLs has its images' widths too.
        if not packed and headings & set(TEXT_COLUMNS) and "width" not in headings:
            return TEXT
    return DEFAULT_MEDIUM
