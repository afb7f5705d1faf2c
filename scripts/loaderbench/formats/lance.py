"""Lance's columnar format, with an image's bytes in a binary column."""

from collections.abc import Iterator
from pathlib import Path

import lance
import numpy as np
import pyarrow as pa

from loaderbench.formats.contract import RAW_SHAPE, Sample, Samples

READ_AT_ONCE = 32


def write(samples: Samples, folder: Path) -> None:
    schema = pa.schema(
        [
            pa.field("id", pa.int64()),
            pa.field("image", pa.large_binary(), metadata={"lance-encoding:compression": "none"}),
            pa.field("target", pa.string() if samples.text_targets else pa.int64()),
        ]
    )
    batches = (
        pa.record_batch(columns | {"image": list(map(bytes, columns["image"]))}, schema)
        for columns in samples.columns(range(len(samples)))
    )
    lance.write_dataset(batches, folder, schema)


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for batch in lance.dataset(folder).to_batches(batch_size=READ_AT_ONCE):
        for row in batch.to_pylist():
            if raw:
                row["image"] = np.frombuffer(row["image"], np.uint8).reshape(RAW_SHAPE)
            yield Sample(**row)
