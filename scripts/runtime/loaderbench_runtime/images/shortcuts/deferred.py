"""Pillow images that hold a view in place of pixels, until something touches the pixels."""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.images.shortcuts.patching import note_use
from loaderbench_runtime.images.views import ArraySource, View

DECODING = "decoding"
FEWEST_PIXELS = 96 * 96  # below which a shortcut's own overhead is more than it spares
_LONG_LIST = 16
_VIEW = "_loaderbench_view"


def defer(image: Any, view: View) -> None:
    vars(image)[_VIEW] = view
    image.__class__ = _deferring(image.__class__)


def view_of(image: Any) -> View | None:
    return vars(image).get(_VIEW) if isinstance(image, Image.Image) else None


def derived(image: Image.Image, view: View, mode: str = "") -> Image.Image:
    """A new image with the metadata of `image`, as Pillow's operations give it."""
    made = Image.Image()
    made._mode, made._size, made.info = mode or image.mode, view.size, image.info.copy()
    defer(made, view)
    return made


def with_pixels(image: Image.Image, pixels: Any, mode: str = "") -> Image.Image:
    return derived(image, View.of(ArraySource(pixels)), mode)


def is_rgb(image: Any) -> bool:
    return isinstance(image, Image.Image) and image.mode == "RGB" and min(image.size) > 0


def is_large_rgb(image: Any) -> bool:
    return is_rgb(image) and image.width * image.height >= FEWEST_PIXELS


def loaded_view(image: Image.Image) -> View | None:
    """Loads the image as any of Pillow's operations would, and gives its view if it has one."""
    image.load()
    if (view := view_of(image)) and view.source.is_encoded:
        note_use(DECODING)
    return view


def pixels_of(image: Image.Image) -> Any:
    """An array of H x W x channels, which must not be written to."""
    view = loaded_view(image)
    return view.pixels() if view else np.asarray(image)


def settle(image: Any) -> Any:
    """Computes a deferred image's pixels, and makes it an ordinary image."""
    if view := view_of(image):
        pixels = np.ascontiguousarray(view.pixels())
        _set_pixels(image, Image.frombytes(image.mode, view.size, pixels.data).im)
    return image


def settle_all(sample: Any) -> Any:
    """Settles the images in a sample, so that none leaves with a type of ours."""
    if isinstance(sample, dict):
        settle_all(list(sample.values()))
    elif isinstance(sample, list | tuple):
        if len(sample) < _LONG_LIST or not isinstance(sample[0], int | float):  # such as tokens
            for each in sample:
                settle_all(each)
    else:
        settle(sample)
    return sample


def _set_pixels(image: Any, pixels: Any) -> None:
    image.__class__ = type(image).__base__
    del vars(image)[_VIEW]
    image.im = pixels


class _PixelAccess:
    """What `load` returns. Most callers drop it, so it computes nothing until it is used."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image

    def __getitem__(self, place: Any) -> Any:
        return settle(self._image).load()[place]

    def __setitem__(self, place: Any, colour: Any) -> None:
        settle(self._image).load()[place] = colour


@cache
def _deferring(kind: type) -> type:
    """A subclass without pixels. All of Pillow's own code reaches them through `im`."""
    members = {
        "im": property(lambda image: settle(image).im, _set_pixels),
        "load": lambda image: _PixelAccess(image),
        "__eq__": lambda image, other: settle(image) == settle(other),
        "__reduce_ex__": lambda image, protocol: settle(image).__reduce_ex__(protocol),
        "__module__": kind.__module__,
    }
    return type(kind.__name__, (kind,), members)
