"""Deep Lake 4's columnar format."""

from collections.abc import Iterator
from pathlib import Path

import deeplake
from deeplake import types

from loaderbench.formats.contract import Sample, Samples
from loaderbench.formats.deep_lake_path import deep_lake_path


def write(samples: Samples, folder: Path) -> None:
    dataset = deeplake.create(deep_lake_path(folder))
    dataset.add_column("id", types.Int64())
    # An image column keeps the bytes that it is given, and would compress an array.
    image_type = types.Array("uint8", 3) if samples.raw else types.Image(sample_compression="jpg")
    dataset.add_column("image", image_type)
    dataset.add_column("target", types.Text() if samples.text_targets else types.Int64())
    for columns in samples.columns(range(len(samples))):  # its docs advise batches
        dataset.append(columns)
    dataset.commit()


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for row in deeplake.open_read_only(deep_lake_path(folder)):
        yield Sample(row["id"], row["image"] if raw else row.get_bytes("image"), row["target"])
