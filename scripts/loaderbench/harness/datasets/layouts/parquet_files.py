"""Opens parquet files, and reads their rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, repeat
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from loaderbench.errors import UserError
from loaderbench.harness.datasets.layouts.source import Source

ROWS_AT_ONCE = 1000


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UserError(f"cannot read {name}: {error}") from error


def open_parquet(source: Source, name: str) -> pq.ParquetFile:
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
