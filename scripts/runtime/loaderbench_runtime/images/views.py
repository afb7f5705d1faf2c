"""Crops, flips and resizes that only take a note, so that just the pixels in use are computed."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.images import arrays
from loaderbench_runtime.images.transforms import Box, Size
from loaderbench_runtime.images.valid_jpeg import ValidJpeg

FILTERS = {"bilinear": Image.Resampling.BILINEAR, "bicubic": Image.Resampling.BICUBIC}
_FILTER_REACH = {"bilinear": 1, "bicubic": 2}  # in pixels of the coarser grid
_LEAST_SHRINKING = 2  # that is left to the filter, after decoding at a reduced scale


class PixelSource:
    """Pixels that can be had region by region. From the second region on, they are all kept."""

    is_from_jpeg = False
    encoded: ValidJpeg | None = None  # the file, if these are all of its pixels

    def __init__(self, size: Size) -> None:
        self.size, self.requests = size, 0
        self._known: dict[Box, Any] = {}  # the first region, and then the whole

    def region(self, box: Box) -> Any:
        """An array of H x W x channels, which must not be written to."""
        whole = (0, 0, *self.size)
        if (pixels := (known := self._known).get(box)) is not None:
            return pixels
        self.requests += 1
        if whole not in known:
            wanted = whole if known or self._expects_more() else box
            self._known = known = {wanted: self._compute(wanted)}
        return known[box] if box in known else part(known[whole], box)

    def _expects_more(self) -> bool:
        return False

    def _compute(self, box: Box) -> Any:
        raise NotImplementedError


class ArraySource(PixelSource):
    def __init__(self, pixels: Any, is_from_jpeg: bool = False) -> None:
        super().__init__(pixels.shape[1::-1])
        self._known, self.is_from_jpeg = {(0, 0, *self.size): pixels}, is_from_jpeg


class JpegSource(PixelSource):
    is_from_jpeg = True

    def __init__(self, jpeg: ValidJpeg) -> None:
        super().__init__(jpeg.size)
        self.encoded: ValidJpeg = jpeg

    def _compute(self, box: Box) -> Any:
        return self.encoded.decode(box)


class Resized(PixelSource):
    def __init__(self, view: "View", size: Size, method: str, may_reduce: bool) -> None:
        """With `may_reduce`, a JPEG that shrinks a lot is decoded at a reduced scale."""
        super().__init__(size)
        self._view, self._method, self.is_from_jpeg = view, method, view.source.is_from_jpeg
        self._scales = view.size[0] / size[0], view.size[1] / size[1]
        may_reduce = may_reduce and bool(view.source.encoded) and not view.is_mirrored
        room = min(self._scales) / _LEAST_SHRINKING if may_reduce else 1
        self.divisor = next((each for each in (8, 4, 2) if each <= room), 1)

    def _compute(self, box: Box) -> Any:
        if self.divisor > 1:
            return self._from_reduced(box)
        return part(arrays.resized(self._input_for(box), self.size, self._method), box)

    def _input_for(self, box: Box) -> Any:
        """The unresized box. Pixels that reach no wanted one stay unset, which spares decoding."""
        if box[2:] == self.size:
            return self._view.pixels()
        canvas, needed = np.empty((*self._view.size[::-1], 3), np.uint8), self._needed_for(box)
        part(canvas, needed)[:] = self._view.cropped(needed).pixels()
        return canvas

    def _needed_for(self, box: Box) -> Box:
        """The part of the unresized box that the filter reads for a part of the result."""
        spans = []
        for axis, scale in enumerate(self._scales):
            reach = _FILTER_REACH[self._method] * max(1, scale) + 1
            start = max(0, math.floor(box[axis] * scale - reach))
            end = min(self._view.size[axis], math.ceil((box[axis] + box[2 + axis]) * scale + reach))
            spans.append((start, end - start))
        return spans[0][0], spans[1][0], spans[0][1], spans[1][1]

    def _from_reduced(self, box: Box) -> Any:
        """Pillow resizes here, since the box's edges now lie between pixels."""
        needed, origin, divisor = self._needed_for(box), self._view.box[:2], self.divisor
        starts = [(origin[n] + needed[n]) // divisor for n in (0, 1)]
        ends = [math.ceil((origin[n] + needed[n] + needed[2 + n]) / divisor) for n in (0, 1)]
        size = ends[0] - starts[0], ends[1] - starts[1]
        jpeg: Any = self._view.source.encoded
        pixels = np.ascontiguousarray(jpeg.decode((starts[0], starts[1], *size), divisor))
        edges: Any = [
            min(size[n], (origin[n] + edge * self._scales[n]) / divisor - starts[n])
            for n, edge in ((0, box[0]), (1, box[1]), (0, box[0] + box[2]), (1, box[1] + box[3]))
        ]
        image = Image.frombytes("RGB", size, pixels.data)
        return np.asarray(image.resize(box[2:], FILTERS[self._method], edges))


@dataclass(frozen=True)
class View:
    source: PixelSource
    box: Box
    is_mirrored: bool = False

    @classmethod
    def of(cls, source: PixelSource) -> "View":
        return cls(source, (0, 0, *source.size))

    @property
    def size(self) -> Size:
        return self.box[2:]

    def cropped(self, box: Box) -> "View":
        left, top, width, height = box
        if self.is_mirrored:
            left = self.size[0] - left - width
        return View(
            self.source, (self.box[0] + left, self.box[1] + top, width, height), self.is_mirrored
        )

    def mirrored(self) -> "View":
        return replace(self, is_mirrored=not self.is_mirrored)

    def resized(self, size: Size) -> "View":
        return View.of(Resized(self, size, "bilinear", may_reduce=True))

    def pixels(self) -> Any:
        pixels = self.source.region(self.box)
        return arrays.mirrored(pixels) if self.is_mirrored else pixels


def part(pixels: Any, box: Box) -> Any:
    left, top, width, height = box
    return pixels[top : top + height, left : left + width]
