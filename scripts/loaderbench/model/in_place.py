"""The index of data that is measured where it lies. A sample's id is its row."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from loaderbench.model.store import StoredTarget

INDEX = "in_place.json"
IMAGES, SHARDS, PARQUET = "images", "shards", "parquet"


class Row(NamedTuple):
    file: str  # the image, or the shard or parquet file that holds it
    target: StoredTarget
    key: str | int = ""  # in a shard, or the row's number in a parquet file
    field: str = ""  # the member's extension, or the column
    end: int = 0  # a loader need read no further into the file than this byte
    place: Any = None  # where the harness finds its bytes


def read_rows(path: str | Path) -> list[Row]:
    return [Row(*each) for each in json.loads(Path(path).read_bytes())]


def by_file(rows: list[Row]) -> dict[str, dict[str | int, tuple[int, Row]]]:
    """Groups the samples by file and then by key, with their ids."""
    files: dict[str, dict[str | int, tuple[int, Row]]] = {}
    for sample_id, row in enumerate(rows):
        files.setdefault(row.file, {})[row.key] = sample_id, row
    return files


def bytes_read(rows: list[Row]) -> dict[str, int]:
    """How many bytes a loader must read from the start of each file."""
    return {row.file: row.end for row in sorted(rows, key=lambda row: row.end)}
