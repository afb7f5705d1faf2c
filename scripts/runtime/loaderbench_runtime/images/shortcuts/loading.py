"""Puts off the decoding of an opened file, or takes its pixels from the cache."""

import hashlib
from typing import Any

from PIL import ImageFile

from loaderbench_runtime.images.shortcuts.deferred import DECODING, FEWEST_PIXELS, defer
from loaderbench_runtime.images.shortcuts.patching import (
    ALWAYS,
    Patch,
    current,
    note_use,
    suspended,
)
from loaderbench_runtime.images.sound_jpeg import sound_jpeg
from loaderbench_runtime.images.turbo import turbojpeg
from loaderbench_runtime.images.views import JpegSource, Source, View

CACHE = "the cache"
_CACHED_FORMATS, _CACHED_MODES = ("JPEG", "PNG", "BMP"), ("RGB", "RGBA", "L")


def _load(image: Any) -> Any:
    is_unread = image.tile and image.fp and not image.decoderconfig  # `draft` sets the last
    if not is_unread or getattr(image, "is_animated", False):
        return NotImplemented
    shortcuts = current()
    if CACHE in shortcuts.names and image.format in _CACHED_FORMATS and image.mode in _CACHED_MODES:
        key = hashlib.sha1(_encoded(image), usedforsecurity=False).digest()
        if source := shortcuts.cache.find(key, image.size, len(image.mode)):
            note_use(CACHE)
            return _finish_loading(image, source)
        if shortcuts.cache.has_room_for(image.size, len(image.mode)):
            return _load_and_keep(image, key)
    if DECODING not in shortcuts.names or (image.format, image.mode) != ("JPEG", "RGB"):
        return NotImplemented
    if image.width * image.height < 3 * FEWEST_PIXELS:  # looking through its file costs more
        return NotImplemented
    # Only a file that is sure to decode is put off, so that a damaged one raises here as before.
    if not (jpeg := sound_jpeg(_encoded(image))) or jpeg.size != image.size:
        return NotImplemented
    if not turbojpeg():
        shortcuts.notes.missing_packages.add("turbojpeg")
    return _finish_loading(image, JpegSource(jpeg, shortcuts.habit))


def _encoded(image: Any) -> bytes:
    image.fp.seek(0)
    return image.fp.read()


def _finish_loading(image: Any, source: Source) -> Any:
    """Leaves the image and its file as Pillow's `load` does."""
    if image._exclusive_fp:
        image.fp.close()
    if image.format == "PNG":
        image._text = image.png.im_text
    image.fp, image.tile, image.readonly = None, [], 0
    defer(image, View.of(source))
    return image.load()


def _load_and_keep(image: Any, key: bytes) -> Any:
    info = image.info.copy()
    with suspended():
        access = image.load()
    if image.info == info:  # a PNG may have metadata behind its pixels, which a hit would lose
        current().cache.keep(key, image.tobytes())
        note_use(CACHE)
    return access


PATCHES = [Patch(ALWAYS, ImageFile.__name__, "ImageFile", "load", _load)]
