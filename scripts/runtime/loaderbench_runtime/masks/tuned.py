"""An image and its mask at their fastest: only the part in the square is decoded and resized."""

from typing import Any

import numpy as np

from loaderbench_runtime.images.turbo import decode_box, whole
from loaderbench_runtime.images.valid_jpeg import valid_jpeg
from loaderbench_runtime.images.views import ArraySource, JpegSource, PixelSource, View
from loaderbench_runtime.masks.pairs import pair_in
from loaderbench_runtime.masks.transforms import IGNORED, drawn_geometry
from loaderbench_runtime.processing import Work


class Tuned:
    def __init__(self, work: Work) -> None:
        self._steps, self._decoding = work.steps, work.decoding

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]:
        """An array of H x W x 4, whose last channel is the mask, and what was done to both."""
        classes = (pair := pair_in(encoded)).classes()
        decoding = pair.decoding(self._decoding, classes)
        if not decoding.rotates and (jpeg := valid_jpeg(pair.image)):
            source: PixelSource = JpegSource(jpeg)
        else:
            source = ArraySource(decode_box(pair.image, whole, decoding=decoding))
        drawn, size = drawn_geometry(source.size, self._steps), self._steps[0].size
        left, top, width, height = window = drawn.window(size)
        view = View.of(source).resized((drawn.width, drawn.height)).cropped(window)
        rows = _nearest(top, height, len(classes) / drawn.height)
        columns = _nearest(left, width, classes.shape[1] / drawn.width)
        if drawn.is_flipped:
            view, columns = view.mirrored(), columns[::-1]
        planes = np.zeros((4, size, size), np.uint8)
        planes[:3, :height, :width] = np.moveaxis(view.pixels(), -1, 0)
        planes[3] = IGNORED
        planes[3, :height, :width] = classes[rows].take(columns, axis=1)
        return np.moveaxis(planes, 0, -1), list(drawn)


def _nearest(start: int, count: int, scale: float) -> Any:
    return ((np.arange(start, start + count) + 0.5) * scale).astype(np.intp)
