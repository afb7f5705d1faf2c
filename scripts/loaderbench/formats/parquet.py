"""Plain parquet shards, with a sample's bytes in a binary column."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from loaderbench.formats.contract import RAW_SHAPE, Sample, Samples, keep_shard

ROW_GROUP = 256  # at most, since Petastorm reads and decodes a whole group at once


def write(samples: Samples, folder: Path) -> None:
    target = pa.string() if samples.text_targets else pa.int64()
    schema = pa.schema([("id", pa.int64()), ("image", pa.binary()), ("target", target)])
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": ["id"]}
    for number, ids in enumerate(samples.shards()):
        with pq.ParquetWriter(folder / f"{number:06}.parquet", schema, **plain) as writer:
            for columns in samples.columns(ids):
                rows = columns | {"image": list(map(bytes, columns["image"]))}
                writer.write_table(pa.table(rows, schema), ROW_GROUP)


def as_shard(folder: Path, number: int) -> None:
    keep_shard(folder, {"000000.parquet": f"{number:06}.parquet"})


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for path in sorted(folder.glob("*.parquet")):
        shard = pq.ParquetFile(path)
        for group in range(shard.num_row_groups):
            for row in shard.read_row_group(group).to_pylist():
                if raw:
                    row["image"] = np.frombuffer(row["image"], np.uint8).reshape(RAW_SHAPE)
                yield Sample(**row)
