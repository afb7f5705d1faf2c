"""Pillow's copy, crop, flip and resize, as notes on a view."""

from functools import cache
from typing import Any

import torch
from PIL import Image

from loaderbench_runtime.images.shortcuts.deferred import (
    FEWEST_PIXELS,
    derived,
    is_rgb,
    loaded_view,
    pixels_of,
    view_of,
)
from loaderbench_runtime.images.shortcuts.patching import ALWAYS, Patch, current, note_use
from loaderbench_runtime.images.views import FILTERS, ArraySource, View

RESIZING, REDUCING = "resizing", "decoding at a reduced scale"
_METHODS = {None: "bicubic"} | {number: name for name, number in FILTERS.items()}


def _copy(image: Image.Image) -> Any:
    """`convert` calls it too, if the image has the wanted mode."""
    image.load()
    return derived(image, view) if (view := view_of(image)) else NotImplemented


def _crop(image: Image.Image, box: Any = None) -> Any:
    if box is None or not (view := loaded_view(image)):
        return NotImplemented
    left, top, right, bottom = (int(round(each)) for each in box)  # noqa: RUF046
    if not (0 <= left < right <= image.width and 0 <= top < bottom <= image.height):
        return NotImplemented
    return derived(image, view.cropped((left, top, right - left, bottom - top)))


def _transpose(image: Image.Image, method: Any) -> Any:
    if method != Image.Transpose.FLIP_LEFT_RIGHT or not is_rgb(image):
        return NotImplemented
    image.load()
    return derived(image, view.mirrored()) if (view := view_of(image)) else NotImplemented


def _tobytes(image: Image.Image, *encoder: Any, **keywords: Any) -> Any:
    """NumPy calls it for an image's array."""
    image.load()  # which notes no use, since decoding a whole image gains nothing by itself
    if encoder or keywords or not (view := view_of(image)):
        return NotImplemented
    return view.pixels().tobytes()


@cache
def _has_vector_kernels() -> bool:
    return torch.backends.cpu.get_cpu_capability().startswith("AVX")


def _resize(
    image: Image.Image, size: Any, resample: Any = None, box: Any = None, reducing_gap: Any = None
) -> Any:
    if not is_rgb(image) or resample not in _METHODS or box is not None or reducing_gap:
        return NotImplemented
    size = tuple(size)
    is_valid = len(size) == 2 and all(isinstance(each, int) and each > 0 for each in size)
    if not is_valid or size == image.size or not _has_vector_kernels():
        return NotImplemented
    if max(size[0] * size[1], image.width * image.height) < FEWEST_PIXELS:
        return NotImplemented
    view = loaded_view(image) or View.of(ArraySource(pixels_of(image)))
    may_reduce = view.source.is_encoded and REDUCING in current().names
    note_use(RESIZING)
    if may_reduce:
        note_use(REDUCING)
    return derived(image, view.resized(size, _METHODS[resample], may_reduce))


PATCHES = [
    Patch(ALWAYS, "PIL.Image", "Image", "copy", _copy),
    Patch(ALWAYS, "PIL.Image", "Image", "crop", _crop),
    Patch(ALWAYS, "PIL.Image", "Image", "transpose", _transpose),
    Patch(ALWAYS, "PIL.Image", "Image", "tobytes", _tobytes),
    Patch(RESIZING, "PIL.Image", "Image", "resize", _resize),
]
