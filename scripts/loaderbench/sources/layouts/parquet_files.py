"""Opens parquet and Arrow files, and reads their rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from loaderbench.errors import UserError
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.tree import MAX_TABLE_BYTES, File, Folder
from loaderbench.workloads.source_files import suffix_of

ROWS_AT_ONCE = 1000


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UserError(f"cannot read {name}: {error}") from error


class ArrowFile:
    """An Arrow stream, with what we use of a ParquetFile. It is mapped if it lies on a disk."""

    num_row_groups = 1

    def __init__(self, file: File) -> None:
        folder = file.container.path if isinstance(file.container, Folder) else None
        stream = pa.memory_map(f"{folder}/{file.key}") if folder else file.read(MAX_TABLE_BYTES)
        self.metadata = self._table = pa.ipc.open_stream(stream).read_all()
        self.schema_arrow = self._table.schema

    def iter_batches(self, size: int, groups: Any = None, columns: Any = None) -> Iterator[Any]:
        return iter(self._table.select(columns).to_batches(size))


def open_parquet(source: Source, name: str) -> Any:
    if suffix_of(name) == "arrow":
        return ArrowFile(source.files[name])
    return pq.ParquetFile(source.files[name].open(), buffer_size=2**20, pre_buffer=False)


def columns_of_bytes(file: pq.ParquetFile) -> list[str]:
    def holds_bytes(kind: pa.DataType) -> bool:
        if pa.types.is_struct(kind):
            return kind.get_field_index("bytes") >= 0
        return pa.types.is_binary(kind) or pa.types.is_large_binary(kind)

    return [field.name for field in file.schema_arrow if holds_bytes(field.type)]


def rows_of(file: pq.ParquetFile, columns: list[str]) -> Iterator[dict[str, Any]]:
    if not columns:
        return repeat({}, file.metadata.num_rows)
    return chain.from_iterable(
        b.to_pylist() for b in file.iter_batches(ROWS_AT_ONCE, columns=columns)
    )


def rows_without_images(source: Source, name: str) -> Iterator[dict[str, Any]]:
    with reading_parquet(name):
        file = open_parquet(source, name)
        images = columns_of_bytes(file)
        yield from rows_of(file, [each for each in file.schema_arrow.names if each not in images])
