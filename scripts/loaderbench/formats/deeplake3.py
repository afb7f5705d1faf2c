"""Deep Lake 3's Tensor Storage Format."""

from collections.abc import Iterator
from pathlib import Path

import deeplake
from deeplake.core.sample import Sample as EncodedImage

from loaderbench.formats.contract import Sample, Samples


def write(samples: Samples, folder: Path) -> None:
    dataset = deeplake.empty(str(folder), verbose=False)
    with dataset:  # without this block, every append is flushed
        dataset.create_tensor("sample_id", dtype="int64")
        dataset.create_tensor(
            "image", htype="image", sample_compression=None if samples.raw else "jpeg"
        )
        dataset.create_tensor("target", htype="text" if samples.text_targets else "class_label")
        for sample_id, image, target in samples:
            stored = image if samples.raw else EncodedImage(buffer=image, compression="jpeg")
            dataset.append({"sample_id": sample_id, "image": stored, "target": target})


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    dataset = deeplake.load(str(folder), read_only=True, verbose=False)
    for row in dataset:
        image = row["image"].numpy() if raw else row["image"].tobytes()
        yield Sample(row["sample_id"].numpy().item(), image, row["target"].numpy().item())
