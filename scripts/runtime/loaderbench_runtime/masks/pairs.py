"""A stored sample: an uncompressed zip of the source's image file and its mask file."""

import io
import zipfile
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from loaderbench_runtime.decoding import Decoding

_IMAGE, _MASK, _BINARY_MASK = "image", "mask", "binary_mask"


class Pair(NamedTuple):
    image: bytes
    mask: bytes
    is_binary: bool = False  # the mask is black and white, so 255 is class 1 and is not ignored

    def packed(self) -> bytes:
        with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
            archive.writestr(zipfile.ZipInfo(_IMAGE), self.image)
            archive.writestr(zipfile.ZipInfo(_BINARY_MASK if self.is_binary else _MASK), self.mask)
        return output.getvalue()

    def classes(self) -> Any:
        """The mask as uint8 of H x W."""
        values = values_of(Image.open(io.BytesIO(self.mask)))
        return (values > 0 if self.is_binary else values).astype(np.uint8)

    def decoding(self, of_dataset: Decoding, classes: Any) -> Decoding:
        """An image is turned as its EXIF tag says only if its mask has the turned shape."""
        is_turned = (
            of_dataset.rotates and Image.open(io.BytesIO(self.image)).size[::-1] != classes.shape
        )
        return replace(of_dataset, rotates=is_turned)


def pair_in(encoded: Any) -> Pair:
    with zipfile.ZipFile(io.BytesIO(encoded)) as archive:
        image, mask = archive.namelist()
        return Pair(archive.read(image), archive.read(mask), mask == _BINARY_MASK)


def values_of(mask: Image.Image) -> Any:
    """A mask's grey values, or the indices into its palette, and never that palette's colours."""
    values = np.asarray(mask)
    return values[..., 0] if values.ndim == 3 else values
