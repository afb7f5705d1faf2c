"""Deep Lake 4's columnar format."""

from collections.abc import Iterator
from pathlib import Path

import deeplake
from deeplake import types

from loaderbench.formats.contract import Sample, Samples

APPEND_BYTES = 16 * 2**20  # its docs advise appending in batches


def write(samples: Samples, folder: Path) -> None:
    dataset = deeplake.create(str(folder))
    dataset.add_column("id", types.Int64())
    # An image column keeps the bytes that it is given, and would compress an array.
    image_type = types.Array("uint8", 3) if samples.raw else types.Image(sample_compression="jpg")
    dataset.add_column("image", image_type)
    dataset.add_column("target", types.Text() if samples.text_targets else types.Int64())
    at_once = max(1, APPEND_BYTES * len(samples) // samples.total_bytes)
    for start in range(0, len(samples), at_once):
        ids = range(start, min(start + at_once, len(samples)))
        columns = zip(*(samples[sample_id] for sample_id in ids), strict=True)
        dataset.append(dict(zip(Sample._fields, map(list, columns), strict=True)))
    dataset.commit()


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for row in deeplake.open_read_only(str(folder)):
        yield Sample(row["id"], row["image"] if raw else row.get_bytes("image"), row["target"])
