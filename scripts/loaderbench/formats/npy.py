"""A NumPy file per sample: the least that a format can do."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loaderbench.formats.contract import Sample, Samples


def write(samples: Samples, folder: Path) -> None:
    targets = []
    for sample_id, image, target in samples:
        np.save(
            folder / f"{sample_id:08}.npy", image if samples.raw else np.frombuffer(image, np.uint8)
        )
        targets.append(target)
    (folder / "targets.json").write_text(json.dumps(targets))


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for sample_id, target in enumerate(json.loads((folder / "targets.json").read_text())):
        stored = np.load(folder / f"{sample_id:08}.npy")
        yield Sample(sample_id, stored if raw else stored.tobytes(), target)
