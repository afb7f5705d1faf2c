"""The steps at their fastest: decode only the crop, resize in uint8, and never transpose."""

import io
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.errors import remark
from loaderbench_runtime.images import arrays
from loaderbench_runtime.images.boxes import Region, moved
from loaderbench_runtime.images.decoding import turn_of
from loaderbench_runtime.images.transforms import (
    Box,
    CentreCrop,
    Cutout,
    RandomCrop,
    RandomFlip,
    Step,
    central_window,
    is_geometric,
    random_box,
    size_after,
    split_crop,
)
from loaderbench_runtime.images.turbo import decode_box, turbojpeg, whole
from loaderbench_runtime.images.valid_jpeg import valid_jpeg
from loaderbench_runtime.images.views import ArraySource, JpegSource, PixelSource, View


class Tuned:
    def __init__(self, steps: Sequence[Step], task: str, decoding: Decoding = Decoding()) -> None:
        self._decoding = decoding
        self._steps, (self._crop, self._others) = steps, split_crop(steps)
        self._moves_boxes = task == "boxes" and is_geometric(steps)
        if not turbojpeg():
            remark("Pillow decoded, since this Python has no TurboJPEG 3 (pip install turbojpeg)")

    def from_bytes(self, encoded: Any, target: Any = None) -> tuple[Any, Any]:
        """An array of H x W x 3, and its target."""
        if isinstance(self._crop, CentreCrop):
            pixels, shown = self._centre_of(encoded, self._crop)
        else:
            pixels, shown = self._resized(encoded, self._crop)
        flipped = False
        for step in self._others:
            if isinstance(step, Cutout):
                top, left = (random.randint(0, max(0, n - step.size)) for n in pixels.shape[:2])
                pixels[top : top + step.size, left : left + step.size] = 0
            elif isinstance(step, RandomFlip) and (flipped := random.random() < 0.5):
                pixels = arrays.mirrored(pixels)
        if self._moves_boxes:
            target = moved(target, shown, pixels.shape[1::-1], flipped)
        return pixels, target

    def _resized(self, encoded: Any, crop: RandomCrop | None) -> tuple[Any, Region]:
        """The pixels, and the part of the stored image that they show."""
        chosen = []

        def choose(width: int, height: int) -> Box:
            chosen.append(random_box(width, height, crop) if crop else whole(width, height))
            return chosen[-1]

        pixels = decode_box(encoded, choose, crop.size if crop else None, self._decoding)
        size = size_after(chosen[-1][2:], self._steps)
        if pixels.shape[1::-1] == size:
            return np.ascontiguousarray(pixels), chosen[-1]
        return arrays.resized(pixels, size), chosen[-1]

    def _centre_of(self, encoded: Any, crop: CentreCrop) -> tuple[Any, Region]:
        """Resizes and then crops. One crop of whole pixels in their place would shift the image."""
        jpeg = valid_jpeg(bytes(encoded))
        if jpeg and not (self._decoding.rotates and turn_of(Image.open(io.BytesIO(encoded)))):
            source: PixelSource = JpegSource(jpeg)
        else:
            source = ArraySource(decode_box(encoded, whole, decoding=self._decoding))
        size, window = central_window(*source.size, crop)
        pixels = View.of(source).resized(size).cropped(window).pixels()
        shown = [edge * source.size[n % 2] / size[n % 2] for n, edge in enumerate(window)]
        return np.require(pixels, requirements=["C", "W"]), shown
