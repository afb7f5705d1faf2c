"""Crops, flips and resizes that only take a note, so that just the pixels in use are computed."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.images import arrays
from loaderbench_runtime.images.sound_jpeg import SoundJpeg
from loaderbench_runtime.images.transforms import Box, Size

FILTERS = {"bilinear": Image.Resampling.BILINEAR, "bicubic": Image.Resampling.BICUBIC}
_FILTER_REACH = {"bilinear": 1, "bicubic": 2}  # in pixels of the coarser grid
_LEAST_SHRINKING = 2  # that is left to the filter, after decoding at a reduced scale


class Source:
    """Pixels that can be had region by region. From the second request on, they are all kept."""

    is_encoded = False  # whether a region spares decoding

    def __init__(self, size: Size) -> None:
        self.size, self.requests, self._whole = size, 0, None

    def region(self, box: Box) -> Any:
        """An array of H x W x channels, which must not be written to."""
        self.requests += 1
        if self._whole is None:
            if self.requests == 1 and not self._expects_more():
                return self._compute(box)
            self._whole = self._compute((0, 0, *self.size))
        return _part(self._whole, box)

    def reduced(self, divisor: int) -> "Source | None":
        """The same picture at 1 / divisor of the size, if that is cheaper to get."""
        return None

    def _expects_more(self) -> bool:
        return False

    def _compute(self, box: Box) -> Any:
        raise NotImplementedError


class ArraySource(Source):
    def __init__(self, pixels: Any) -> None:
        super().__init__(pixels.shape[1::-1])
        self._whole = pixels


@dataclass
class Habit:
    """Remembers whether a pipeline takes several views of an image, as contrastive ones do."""

    last: Source | None = None


class JpegSource(Source):
    is_encoded = True

    def __init__(self, jpeg: SoundJpeg, habit: Habit | None = None, divisor: int = 1) -> None:
        super().__init__((math.ceil(jpeg.size[0] / divisor), math.ceil(jpeg.size[1] / divisor)))
        self._jpeg, self._habit, self._divisor = jpeg, habit, divisor
        self._reduced: dict[int, Source] = {}

    def reduced(self, divisor: int) -> Source:
        return self._reduced.setdefault(divisor, JpegSource(self._jpeg, None, divisor))

    def _expects_more(self) -> bool:
        if not self._habit:
            return False
        before, self._habit.last = self._habit.last, self
        return before is not None and before.requests > 1

    def _compute(self, box: Box) -> Any:
        return self._jpeg.decode(box, self._divisor)


class _Resized(Source):
    def __init__(self, source: Source, box: Box, size: Size, method: str, may_reduce: bool) -> None:
        super().__init__(size)
        self._source, self._box, self._method, self._may_reduce = source, box, method, may_reduce
        self._scales = box[2] / size[0], box[3] / size[1]

    def _compute(self, box: Box) -> Any:
        room = min(self._scales) / _LEAST_SHRINKING if self._may_reduce else 1
        divisor = next((each for each in (8, 4, 2) if each <= room), None)
        if divisor and (reduced := self._source.reduced(divisor)):
            return self._from_reduced(box, reduced, divisor)
        left, top, width, height = self._box
        if box[2:] == self.size:
            return arrays.resized(self._source.region(self._box), self.size, self._method)
        # torch resizes only whole images, so the pixels that reach no wanted one stay unset.
        needed = self._needed_for(box)
        canvas = np.empty((height, width, 3), np.uint8)
        _part(canvas, needed)[:] = self._source.region(
            (left + needed[0], top + needed[1], *needed[2:])
        )
        return _part(arrays.resized(canvas, self.size, self._method), box)

    def _needed_for(self, box: Box) -> Box:
        """The part of the unresized box that the filter reads for a part of the result."""
        spans = []
        for axis, scale in enumerate(self._scales):
            reach = _FILTER_REACH[self._method] * max(1, scale) + 1
            start = max(0, math.floor(box[axis] * scale - reach))
            end = min(self._box[2 + axis], math.ceil((box[axis] + box[2 + axis]) * scale + reach))
            spans.append((start, end - start))
        return spans[0][0], spans[1][0], spans[0][1], spans[1][1]

    def _from_reduced(self, box: Box, reduced: Source, divisor: int) -> Any:
        """Pillow resizes here, since the box's edges now lie between pixels."""
        needed, origin = self._needed_for(box), self._box[:2]
        starts = [(origin[n] + needed[n]) // divisor for n in (0, 1)]
        ends = [math.ceil((origin[n] + needed[n] + needed[2 + n]) / divisor) for n in (0, 1)]
        size = ends[0] - starts[0], ends[1] - starts[1]
        pixels = np.ascontiguousarray(reduced.region((starts[0], starts[1], *size)))
        edges: Any = [
            min(size[n], (origin[n] + edge * self._scales[n]) / divisor - starts[n])
            for n, edge in ((0, box[0]), (1, box[1]), (0, box[0] + box[2]), (1, box[1] + box[3]))
        ]
        image = Image.frombytes("RGB", size, pixels.data)
        return np.asarray(image.resize(box[2:], FILTERS[self._method], edges))


@dataclass(frozen=True)
class View:
    source: Source
    box: Box
    is_mirrored: bool = False

    @classmethod
    def of(cls, source: Source) -> "View":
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

    def resized(self, size: Size, method: str = "bilinear", may_reduce: bool = True) -> "View":
        """With `may_reduce`, a JPEG that shrinks a lot is decoded at a reduced scale."""
        source = _Resized(self.source, self.box, size, method, may_reduce)
        return View(source, (0, 0, *size), self.is_mirrored)

    def pixels(self) -> Any:
        pixels = self.source.region(self.box)
        return arrays.mirrored(pixels) if self.is_mirrored else pixels


def _part(pixels: Any, box: Box) -> Any:
    left, top, width, height = box
    return pixels[top : top + height, left : left + width]
