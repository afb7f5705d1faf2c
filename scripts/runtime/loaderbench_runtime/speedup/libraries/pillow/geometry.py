"""Pillow's copy, crop, flip and resize, as notes on a view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import PIL
import torch
from PIL import Image

from loaderbench_runtime.images import arrays
from loaderbench_runtime.images.transforms import Box, Size
from loaderbench_runtime.images.views import FILTERS, Resized, View, part
from loaderbench_runtime.speedup.libraries.pillow.deferred import (
    array_of,
    derived,
    image_of,
    is_pillows,
    jpeg_view,
    view_of,
)
from loaderbench_runtime.speedup.libraries.pillow.loading import DEFERRING
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.scope import entered
from loaderbench_runtime.speedup.self_check import Shortcut

RESIZING = Shortcut("resizing", "rounded")
REDUCING = Shortcut("decoding at a reduced scale", "close")
_METHODS: dict[Any, str] = {None: "bicubic"} | {number: name for name, number in FILTERS.items()}
_PILLOW = int(PIL.__version__.partition(".")[0])
_LONGEST_SIDE = 2**14
_MOST_ELONGATION = 32  # Pillow 12 begins with the height of a very tall image


def _copy(image: Image.Image) -> Any:
    """`convert` calls it too, if the image has the wanted mode."""
    return derived(image, view) if (view := view_of(image)) else NotImplemented


def _crop(image: Image.Image, box: Any = None) -> Any:
    if box is None or not (view := view_of(image)):
        return NotImplemented
    left, top, right, bottom = (int(round(each)) for each in box)  # noqa: RUF046
    if not (0 <= left < right <= image.width and 0 <= top < bottom <= image.height):
        return NotImplemented
    return derived(image, view.cropped((left, top, right - left, bottom - top)))


def _transpose(image: Image.Image, method: Any) -> Any:
    is_mirroring = isinstance(method, int) and method == Image.Transpose.FLIP_LEFT_RIGHT
    if not is_mirroring or not (view := jpeg_view(image)):
        return NotImplemented
    return derived(image, view.mirrored())


def _tobytes(image: Image.Image, *encoder: Any, **keywords: Any) -> Any:
    """NumPy calls it for an image's array."""
    if encoder or keywords or not (view := view_of(image)):
        return NotImplemented
    return view.pixels().tobytes()


class _Resized(Resized):
    """Computes only the region that is asked for, with torch's kernel or with Pillow's."""

    shortcut = DEFERRING

    def _expects_more(self) -> bool:
        return self.divisor > 1  # a region would be rounded otherwise than the whole

    def _compute(self, box: Box) -> Any:
        ours = {DEFERRING: self._from_needed_part, RESIZING: self._by_torch}.get(self.shortcut)
        kind = self.shortcut, box[2:] == self.size
        return self.shortcut.compute(kind, ours or self._from_reduced, self._from_whole, (box,))

    def _by_torch(self, box: Box) -> Any:
        pixels = self._input_for(box)
        # A bicubic pass overshoots and is clipped, so the order of the two passes matters.
        if self._method == "bicubic" and _is_height_first(self._view.size, self.size):
            pixels = arrays.resized(pixels, (self._view.size[0], self.size[1]), self._method)
        return part(arrays.resized(pixels, self.size, self._method), box)

    def _from_needed_part(self, box: Box) -> Any:
        return part(self._by_pillow(self._input_for(box)), box)

    def _from_whole(self, box: Box) -> Any:
        return part(self._by_pillow(self._view.pixels()), box)

    def _by_pillow(self, pixels: Any) -> Any:
        with entered(None):
            return array_of(image_of(pixels).resize(self.size, FILTERS[self._method]))


def _resize(
    image: Image.Image, size: Any, resample: Any = None, box: Any = None, reducing_gap: Any = None
) -> Any:
    if not (view := jpeg_view(image)) or box is not None or reducing_gap is not None:
        return NotImplemented
    if type(size) not in (tuple, list) or [*map(type, size)] != [int, int]:
        return NotImplemented
    if not isinstance(resample, int | None) or resample not in _METHODS:
        return NotImplemented
    size, sides = tuple(size), (*size, *image.size)
    if size == image.size or not 0 < min(sides) <= max(sides) <= _LONGEST_SIDE:
        return NotImplemented
    if image.height > _MOST_ELONGATION * image.width:
        return NotImplemented
    source = _Resized(view, size, _METHODS[resample], REDUCING.is_allowed)
    if source.divisor > 1:
        source.shortcut = REDUCING
    elif RESIZING.is_allowed and _has_vector_kernels():
        source.shortcut = RESIZING
    return derived(image, View.of(source))


def _is_height_first(old: Size, new: Size) -> bool:
    """Pillow 13 begins with the height if that loses over twice as much as the width."""
    return _PILLOW >= 13 and old[1] - new[1] > max(0, 2 * (old[0] - new[0]))


@cache
def _has_vector_kernels() -> bool:
    return torch.backends.cpu.get_cpu_capability().startswith("AVX")


@dataclass(frozen=True)
class _AfterLoading:
    """Loads a JPEG first, as Pillow's method would. A damaged one must raise just once."""

    stand_in: Callable[..., Any]

    def __call__(self, library: Any, image: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if is_pillows(image) and image.format == "JPEG":
            image.load()
        # A resize is checked when its pixels are computed.
        kind = None if self.stand_in is _resize else self.stand_in
        return DEFERRING.compute(kind, self.stand_in, library, (image, *arguments), keywords)


PATCHES = [
    Patch(DEFERRING, "PIL.Image", f"Image.{each.__name__[1:]}", _AfterLoading(each), True)
    for each in (_copy, _crop, _transpose, _tobytes, _resize)
]
