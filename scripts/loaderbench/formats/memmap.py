"""All samples end to end in one file, and index.json with where each ends and its target."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.formats.contract import RAW_SHAPE, Sample, Samples


def write(samples: Samples, folder: Path) -> None:
    index: dict[str, list[Any]] = {"ends": [], "targets": []}
    with (folder / "samples.bin").open("wb") as file:
        for sample in samples:
            file.write(sample.image)
            index["ends"].append(file.tell())
            index["targets"].append(sample.target)
    (folder / "index.json").write_text(json.dumps(index))


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    index = json.loads((folder / "index.json").read_text())
    with (folder / "samples.bin").open("rb") as file:
        for sample_id, end in enumerate(index["ends"]):
            image: Any = file.read(end - file.tell())
            image = np.frombuffer(image, np.uint8).reshape(RAW_SHAPE) if raw else image
            yield Sample(sample_id, image, index["targets"][sample_id])
