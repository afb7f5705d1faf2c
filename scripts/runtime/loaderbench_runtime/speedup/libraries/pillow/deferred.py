"""Pillow images that hold a view in place of pixels, until something touches the pixels.

Only a view knows that its pixels came from a JPEG. Code that we do not know may write to an image,
as by pasting a mask into it, so an image loses its view when such code reaches its pixels.
"""

import weakref
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.images.transforms import Box
from loaderbench_runtime.images.views import ArraySource, PixelSource, Resized, View
from loaderbench_runtime.speedup.scope import entered, thread
from loaderbench_runtime.speedup.self_check import contents, twin

FEWEST_PIXELS = 96 * 96  # below which a shortcut's own overhead is more than it spares
CORE = "_im" if "im" in vars(Image.Image) else "im"  # the attribute with the pixels
_VIEW = "_loaderbench_view"


class _ComputedCore:
    """A class attribute, which Python reaches only for an image that lacks its own `CORE`."""

    def __get__(self, image: Any, _kind: Any = None) -> Any:
        if image is None or (view := vars(image).get(_VIEW)) is None:
            if image is not None and CORE in vars(image):  # another thread was quicker
                return vars(image)[CORE]
            raise AttributeError(CORE)
        core = vars(image).setdefault(CORE, _core_of(view, image.mode))
        vars(image).pop(_VIEW, None)
        return core


if CORE not in vars(Image.Image):
    setattr(Image.Image, CORE, _ComputedCore())


class ImageSource(PixelSource):
    """The pixels that a library gave, which nobody else holds."""

    def __init__(self, image: Any, is_from_jpeg: bool) -> None:
        super().__init__(image.size)
        self.image, self.is_from_jpeg = image._new(image.im), is_from_jpeg

    def _expects_more(self) -> bool:
        return True

    def _compute(self, _whole: Box) -> Any:
        return array_of(self.image)


def defer(image: Any, view: View) -> None:
    vars(image)[_VIEW] = view
    vars(image).pop(CORE, None)
    if isinstance(view.source, Resized) or view.size != view.source.size:
        held = weakref.ref(image)
        thread.scope.at_end(lambda: _keep_only_own_pixels(held()))


def _keep_only_own_pixels(image: Any) -> None:
    """A crop or a thumbnail that outlives its sample must not hold its whole source."""
    if view := view_of(image):
        pixels = np.array(view.pixels())
        vars(image)[_VIEW] = View.of(ArraySource(pixels, view.source.is_from_jpeg))


def view_of(image: Any) -> View | None:
    is_deferred = issubclass(type(image), Image.Image) and CORE not in vars(image)
    return vars(image).get(_VIEW) if is_deferred else None


def is_pillows(image: Any) -> bool:
    """Whether it is an image, and not of a subclass whose methods are the user's."""
    return issubclass(type(image), Image.Image) and type(image).__module__.startswith("PIL.")


def is_large(image: Any) -> bool:
    """Also requires that it has been loaded, since reading its file may raise."""
    is_loaded = is_pillows(image) and not getattr(image, "tile", None)
    return is_loaded and image.width * image.height >= FEWEST_PIXELS


def is_large_rgb(image: Any) -> bool:
    return is_large(image) and image.mode == "RGB"


def jpeg_view(image: Any) -> View | None:
    """The view of an RGB image that came from a JPEG. No other pixels may be rounded otherwise."""
    view = view_of(image)
    return view if view and view.source.is_from_jpeg and image.mode == "RGB" else None


def derived(image: Any, view: View) -> Image.Image:
    """A new image with the metadata of `image`, as Pillow's operations give it."""
    made = image._new(_one_pixel(image.mode))
    made._size = view.size
    defer(made, view)
    return made


@cache
def _one_pixel(mode: str) -> Any:
    return Image.new(mode, (1, 1)).im


def with_jpeg_pixels(image: Any, pixels: Any) -> Image.Image:
    return derived(image, View.of(ArraySource(pixels, is_from_jpeg=True)))


def array_of(image: Any) -> Any:
    """An array of H x W x channels, which must not be written to."""
    if view := view_of(image):
        return view.pixels()
    with entered(None):
        return np.atleast_3d(np.asarray(image))


def image_of(pixels: Any, mode: str = "RGB") -> Image.Image:
    return Image.frombytes(mode, pixels.shape[1::-1], np.ascontiguousarray(pixels).data)


def _core_of(view: View, mode: str) -> Any:
    if isinstance(view.source, ImageSource) and view == View.of(view.source):
        return view.source.image.im.copy()
    return image_of(view.pixels(), mode).im


@twin.register
def plain_twin(image: Image.Image) -> Any:
    return image._new(_core_of(view, image.mode)) if (view := view_of(image)) else image


@contents.register
def _contents(image: Image.Image) -> tuple[Any, Any]:
    return (type(image), image.mode, image.size, image.info), array_of(image)


class PixelAccess:
    """What `load` returns. Most callers drop it, so it computes nothing until it is used."""

    def __init__(self, image: Image.Image) -> None:
        self._image, self._access = image, None

    def __getitem__(self, place: Any) -> Any:
        return self._pillows()[place]

    def __setitem__(self, place: Any, colour: Any) -> None:
        self._pillows()[place] = colour

    def _pillows(self) -> Any:
        if self._access is None:
            with entered(None):
                self._access = self._image.load()  # type: ignore[assignment]
        return self._access
