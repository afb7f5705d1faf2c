"""FFCV's single-file format."""

import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ffcv.fields import IntField, JSONField, RGBImageField
from ffcv.fields.rgb_image import IMAGE_MODES
from ffcv.reader import Reader
from ffcv.writer import DatasetWriter
from PIL import Image

from loaderbench.formats.contract import Sample, Samples

FILE = "data.beton"
DEFAULT_PAGE_BYTES = 2**23


class GivenJpegField(RGBImageField):
    """The stock field stores pixels or encodes them again; this one keeps the file's bytes."""

    def encode(self, destination: Any, image: bytes, malloc: Callable[[int], Any]) -> None:
        destination["mode"] = IMAGE_MODES["jpg"]
        destination["width"], destination["height"] = Image.open(io.BytesIO(image)).size
        destination["data_ptr"], storage = malloc(len(image))
        storage[:] = np.frombuffer(image, np.uint8)


def write(samples: Samples, folder: Path) -> None:
    fields = {
        "id": IntField(),
        "image": RGBImageField(write_mode="raw") if samples.raw else GivenJpegField(),
        "target": JSONField() if samples.text_targets else IntField(),
    }
    # A sample must fit in a page, or the writer's worker dies and the writer waits for ever.
    page_bytes = max(DEFAULT_PAGE_BYTES, 1 << (samples.largest_bytes + 2**20).bit_length())
    writer = DatasetWriter(str(folder / FILE), fields, page_size=page_bytes, num_workers=1)
    writer.from_indexed_dataset(samples)


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    reader = Reader(str(folder / FILE), custom_handlers={"image": RGBImageField})
    sizes = dict(zip(reader.alloc_table["ptr"], reader.alloc_table["size"], strict=True))

    def stored_at(pointer: int) -> Any:
        return np.fromfile(folder / FILE, np.uint8, int(sizes[pointer]), offset=int(pointer))

    for sample_id, image, target in reader.metadata:
        stored = stored_at(image["data_ptr"])
        yield Sample(
            int(sample_id),
            stored.reshape(image["height"], image["width"], 3) if raw else stored.tobytes(),
            JSONField.unpack(stored_at(target["ptr"])) if target.dtype.names else int(target),
        )
