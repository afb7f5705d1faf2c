"""ArrayRecord shards with a record for each image, and index.json with their names and targets."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from array_record.python.array_record_module import ArrayRecordReader, ArrayRecordWriter

from loaderbench.formats.contract import RAW_SHAPE, Sample, Samples, keep_shard

# Grain needs groups of one to read at random, and JPEG does not compress.
_OPTIONS = "group_size:1,uncompressed"
IDS_ARE_PLACES = True  # it stores none


def write(samples: Samples, folder: Path) -> None:
    index: dict[str, list[Any]] = {"shards": [], "targets": []}
    for number, ids in enumerate(samples.shards()):
        index["shards"].append(name := f"{number:06}.array_record")
        with closing(ArrayRecordWriter(str(folder / name), _OPTIONS)) as writer:
            for _id, image, target in map(samples.__getitem__, ids):
                writer.write(image.tobytes() if samples.raw else image)
                index["targets"].append(target)
    (folder / "index.json").write_text(json.dumps(index))


def as_shard(folder: Path, number: int) -> tuple[str, list[Any]]:
    targets = json.loads((folder / "index.json").read_text())["targets"]
    keep_shard(folder, {"000000.array_record": (name := f"{number:06}.array_record")})
    return name, targets


def write_index(shards: list[Any], folder: Path) -> None:
    index = {"shards": [name for name, _targets in shards]}
    index["targets"] = [each for _name, targets in shards for each in targets]
    (folder / "index.json").write_text(json.dumps(index))


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    index = json.loads((folder / "index.json").read_text())
    targets = enumerate(index["targets"])
    for name in index["shards"]:
        with closing(ArrayRecordReader(str(folder / name))) as reader:
            for _record in range(reader.num_records()):
                image, (sample_id, target) = reader.read(), next(targets)
                image = np.frombuffer(image, np.uint8).reshape(RAW_SHAPE) if raw else image
                yield Sample(sample_id, image, target)
