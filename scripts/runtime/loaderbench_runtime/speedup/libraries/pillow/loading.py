"""Puts off the decoding of an opened file, or takes its pixels from the cache."""

import io
import time
from contextlib import suppress
from typing import Any

from PIL import Image, ImageFile

from loaderbench_runtime.images.transforms import Box
from loaderbench_runtime.images.turbo import turbojpeg
from loaderbench_runtime.images.valid_jpeg import ValidJpeg, valid_jpeg
from loaderbench_runtime.images.views import ArraySource, JpegSource, PixelSource, View, part
from loaderbench_runtime.speedup.cache.calls import Asked, PureCall
from loaderbench_runtime.speedup.cache.files import identity_of
from loaderbench_runtime.speedup.cache.functions import encoder
from loaderbench_runtime.speedup.libraries.pillow.deferred import (
    CORE,
    FEWEST_PIXELS,
    ImageSource,
    PixelAccess,
    array_of,
    defer,
    is_pillows,
    view_of,
)
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.scope import entered, thread
from loaderbench_runtime.speedup.self_check import Shortcut

DEFERRING = Shortcut("putting off work on images", is_announced=False)
DECODING = Shortcut("decoding")
_CACHED_FORMATS, _CACHED_MODES = ("JPEG", "PNG", "BMP"), ("RGB", "RGBA", "L")
_NO_TURBOJPEG = "it would gain more with TurboJPEG 3: `conda install -c conda-forge libjpeg-turbo`."


class _Jpeg(JpegSource):
    last: PixelSource | None = None  # the one before, which shows if a pipeline takes several views

    def _expects_more(self) -> bool:
        before, _Jpeg.last = _Jpeg.last, self
        return before is not None and before.requests > 1

    def _compute(self, box: Box) -> Any:
        kind = "decode", box[2:] == self.size
        return DECODING.compute(kind, self.encoded.decode, self._by_pillow, (box,))

    def _by_pillow(self, box: Box) -> Any:
        return part(_decoded(self.encoded.encoded), box)


def _decoded(encoded: bytes) -> Any:
    return array_of(Image.open(io.BytesIO(encoded)))


def _load_deferred(library: Any, image: Any) -> Any:
    return PixelAccess(image) if view_of(image) else library(image)


def _load_file(library: Any, image: Any) -> Any:
    """Leaves an image with the same view, whether or not the cache held its pixels."""
    if view_of(image) or not _is_unread(image) or not _has_private_names(image):
        return _load_deferred(library, image)
    pixels = image.width * image.height
    # Looking through the file of a small JPEG costs more than it spares.
    is_jpeg = image.format == "JPEG" and image.mode in ("RGB", "L") and pixels >= 3 * FEWEST_PIXELS
    call, asked = _looked_up(image)
    needs_file = not (asked and asked.is_hit) or "close" in thread.scope.shortcuts.allowed
    encoded = _content_of(image.fp) if is_jpeg and needs_file else b""
    if not (asked or encoded):
        return library(image)
    began = time.thread_time()
    jpeg = _valid(encoded, image) if encoded else None
    if asked and asked.is_hit:
        source: PixelSource = ArraySource(asked.result)
    elif jpeg:
        source = _Jpeg(jpeg)
        if asked and thread.scope.shortcuts.store.has_room_for(pixels * len(image.mode)):
            whole, cpu_s = View.of(source).pixels(), time.thread_time() - began
            call.offer(asked, whole, cpu_s, cpu_s)
    else:
        info, was_exclusive = image.info.copy(), image._exclusive_fp
        image._exclusive_fp, file = False, image.fp  # so that it can be told again, once it is read
        try:
            with entered(None):
                library(image)
        finally:
            image._exclusive_fp = was_exclusive
        cpu_s, source = time.thread_time() - began, ImageSource(image, is_jpeg)
        if asked and image.info == info:  # a PNG may have metadata behind its pixels
            call.offer(asked, View.of(source).pixels(), cpu_s, cpu_s)
        if was_exclusive:
            file.close()
    if image.tile:
        _finish_loading(image)
    source.is_from_jpeg, source.encoded = is_jpeg, jpeg
    defer(image, View.of(source))
    return PixelAccess(image)


def _is_unread(image: Any) -> bool:
    """`draft` sets the decoder's config, and other frames are drawn over the first."""
    is_unread = is_pillows(image) and image.tile and getattr(image, "fp", None)
    return bool(is_unread) and not image.decoderconfig and not getattr(image, "is_animated", False)


def _has_private_names(image: Any) -> bool:
    missing = [n for n in (CORE, "_size", "_exclusive_fp", "_new") if not hasattr(image, n)]
    if missing:
        DEFERRING.turn_off(f"this Pillow lacks {' and '.join(missing)}")
    return not missing


def _content_of(file: Any) -> bytes:
    """Nothing for an object whose methods are the user's, or a file that Pillow must fail on."""
    if type(file) in (io.BufferedReader, io.BytesIO, io.FileIO):
        with suppress(OSError, ValueError):
            file.seek(0)
            return file.read()
    return b""


def _looked_up(image: Any) -> tuple[PureCall, Asked | None]:
    settings = ImageFile.LOAD_TRUNCATED_IMAGES, image.mode, image.size, repr(image.tile)
    call = PureCall("PIL.Image.open", settings, identity_of=identity_of)
    is_plain = image.format in _CACHED_FORMATS and image.mode in _CACHED_MODES and not image.palette
    asked = call.look_up([image.fp]) if is_plain else None
    return call, asked[0] if asked else None


def _valid(encoded: bytes, image: Image.Image) -> ValidJpeg | None:
    """Only a file that is sure to decode is put off, so that a damaged one raises as before."""
    if not turbojpeg():
        thread.scope.shortcuts.remarks.add(_NO_TURBOJPEG)
    try:
        with entered(None):
            jpeg = valid_jpeg(encoded)
    except Exception as error:
        DECODING.turn_off(f"it failed with {type(error).__name__}")
        return None
    return jpeg if jpeg and jpeg.size == image.size else None


def _finish_loading(image: Any) -> None:
    """Leaves the image and its file as Pillow's `load` does."""
    if image._exclusive_fp:
        image.fp.close()
    if image.format == "PNG":
        image._text = image.png.im_text
    image.fp, image.tile, image.readonly = None, [], 0


PATCHES = [
    Patch(DEFERRING, "PIL.Image", "Image.load", _load_deferred, calls_library=True),
    Patch(DEFERRING, "PIL.ImageFile", "ImageFile.load", _load_file, calls_library=True),
    encoder("PIL.Image", "Image.save"),
]
