"""Activeloop's Tensor Storage Format, which Hub and Deep Lake 3 write through the same calls."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loaderbench.formats.contract import Sample, Samples
from loaderbench.formats.deep_lake_path import deep_lake_path


class TensorStorage:
    def __init__(self, library: Any) -> None:
        self._library = library

    def write(self, samples: Samples, folder: Path) -> None:
        encoded = self._library.core.sample.Sample
        dataset = self._library.empty(deep_lake_path(folder), verbose=False)
        with dataset:  # without this block, every append is flushed
            dataset.create_tensor("sample_id", dtype="int64")
            dataset.create_tensor(
                "image", htype="image", sample_compression=None if samples.raw else "jpeg"
            )
            dataset.create_tensor("target", htype="text" if samples.text_targets else "class_label")
            for sample_id, image, target in samples:
                stored = image if samples.raw else encoded(buffer=image, compression="jpeg")
                dataset.append({"sample_id": sample_id, "image": stored, "target": target})

    def read(self, folder: Path, raw: bool) -> Iterator[Sample]:
        for row in self._library.load(deep_lake_path(folder), read_only=True, verbose=False):
            image = row["image"].numpy() if raw else row["image"].tobytes()
            yield Sample(row["sample_id"].numpy().item(), image, row["target"].numpy().item())
