"""Hugging Face's Arrow shards, through the writer behind `save_to_disk`."""

from collections.abc import Iterator
from pathlib import Path

import datasets
import numpy as np
from datasets.arrow_writer import ArrowWriter

from loaderbench.formats.contract import (
    OTHER_MEDIA,
    RAW_SHAPE,
    Sample,
    Samples,
    keep_shard,
    suffix_of,
)

ROWS_AT_ONCE = 100  # what the library takes for images


def write(samples: Samples, folder: Path) -> None:
    for number, ids in enumerate(samples.shards()):
        _write_shard(samples, folder, number, ids)


def _write_shard(samples: Samples, folder: Path, number: int, ids: range) -> None:
    are_images = not samples.raw and suffix_of(samples[0].image) not in OTHER_MEDIA
    features = datasets.Features(
        id=datasets.Value("int64"),
        image=datasets.Image() if are_images else datasets.Value("binary"),
        target=datasets.Value("string" if samples.text_targets else "int64"),
    )
    with (folder / f"{number:06}.arrow").open("wb") as file:
        writer = ArrowWriter(features=features, stream=file, writer_batch_size=ROWS_AT_ONCE)
        for columns in samples.columns(ids):
            writer.write_batch(columns | {"image": list(map(bytes, columns["image"]))})
        writer.finalize()


def as_shard(folder: Path, number: int) -> None:
    keep_shard(folder, {"000000.arrow": f"{number:06}.arrow"})


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for path in sorted(folder.glob("*.arrow")):
        for table in datasets.Dataset.from_file(str(path)).with_format("arrow"):
            (row,) = table.to_pylist()
            image = row["image"]["bytes"] if isinstance(row["image"], dict) else row["image"]
            stored = np.frombuffer(image, np.uint8).reshape(RAW_SHAPE) if raw else image
            yield Sample(row["id"], stored, row["target"])
