"""Decodes only the wanted part of a JPEG, at a reduced scale if that is enough.

It calls libjpeg-turbo 3 itself, because no Python binding offers cropped decoding.
"""

import ctypes
import io
import sys
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import open_rgb, turn_of
from loaderbench_runtime.images.transforms import Box as Box

_JPEG_START = b"\xff\xd8"
_LIBRARY = "libturbojpeg.so.0"
_BLOCK_WIDTHS = (8, 16, 16, 8, 8, 32, 8)  # by subsampling
_DECOMPRESS, _RGB, _SUBSAMPLING, _WIDTH, _HEIGHT = 1, 0, 4, 5, 6  # from turbojpeg.h
_FAST_UPSAMPLING, _FAST_DCT = 9, 10


class _Region(ctypes.Structure):
    _fields_ = [(name, c_int) for name in ("left", "top", "width", "height")]


class _Fraction(ctypes.Structure):
    _fields_ = [(name, c_int) for name in ("numerator", "denominator")]


@cache
def turbojpeg() -> Any:
    """Loads TurboJPEG 3 from a conda env, PyPI's `turbojpeg` or the system. None if none has it."""
    wheels = [lib for each in sys.path for lib in Path(each).glob("turbojpeg.libs/libturbojpeg*")]
    for path in map(str, [Path(sys.prefix, "lib", _LIBRARY), *wheels, _LIBRARY]):
        with suppress(OSError, AttributeError):
            library: Any = ctypes.CDLL(path)
            library.tj3Init.restype = c_void_p
            library.tj3DecompressHeader.argtypes = [c_void_p, c_void_p, c_size_t]
            library.tj3Decompress8.argtypes = [c_void_p, c_void_p, c_size_t, c_void_p, c_int, c_int]
            return library
    return None


def decode_box(
    encoded: Any,
    choose: Callable[[int, int], Box],
    least_side: int | None = None,
    decoding: Decoding = Decoding(),
) -> Any:
    """Decodes a box of a file of any format. The box is chosen in the upright image."""
    if bytes(encoded[:2]) != _JPEG_START:
        image = open_rgb(encoded, decoding)
        left, top, width, height = choose(*image.size)
        return np.array(image.crop((left, top, left + width, top + height)))
    turn = turn_of(Image.open(io.BytesIO(encoded))) if decoding.rotates else None
    if not turn:
        return _decode_jpeg(encoded, choose, least_side)

    def choose_stored(*stored: int) -> Box:
        across, down = stored[::-1] if turn.swaps_axes else stored
        left, top, width, height = choose(across, down)
        left = across - left - width if turn.mirrors_across else left
        top = down - top - height if turn.mirrors_down else top
        return (top, left, height, width) if turn.swaps_axes else (left, top, width, height)

    return turn.applied(_decode_jpeg(encoded, choose_stored, least_side))


def _decode_jpeg(jpeg: Any, choose: Callable[[int, int], Box], least_side: int | None) -> Any:
    """Tries `decode` and then Pillow, which forgives a small flaw and raises for a cut-off file."""
    if (pixels := decode(jpeg, choose, least_side)) is not None:
        return pixels
    image = Image.open(io.BytesIO(jpeg))
    left, top, width, height = choose(*(size := image.size))
    divisor = _divisor(min(width, height), least_side)
    image.draft(None, (max(1, size[0] // divisor), max(1, size[1] // divisor)))
    scale = round(size[0] / image.width)
    part = image.crop(tuple(edge / scale for edge in (left, top, left + width, top + height)))  # type: ignore[arg-type]
    return np.array(part if part.mode == "RGB" else part.convert("RGB"))


def _divisor(side: int, least_side: int | None) -> int:
    return next((n for n in (8, 4, 2) if least_side and side >= n * least_side), 1)


def decode(jpeg: Any, choose: Callable[[int, int], Box], least_side: int | None = None) -> Any:
    """Decodes the box that `choose` picks to H x W x 3, or gives None if the file is unusual.

    A box that will be shrunk to `least_side` is decoded less exactly, and is halved up to three
    times while both its sides stay that long.
    """
    if not (library := turbojpeg()):
        return None
    stored = np.frombuffer(jpeg, np.uint8)
    handle, source = c_void_p(library.tj3Init(_DECOMPRESS)), (stored.ctypes.data, len(stored))
    try:
        if library.tj3DecompressHeader(handle, *source):
            return None
        kind, *size = (library.tj3Get(handle, each) for each in (_SUBSAMPLING, _WIDTH, _HEIGHT))
        if kind not in range(len(_BLOCK_WIDTHS)):
            return None
        box = choose(*size)
        spare = min(box[2:]) // least_side if least_side else 0
        divisor = _divisor(min(box[2:]), least_side)
        left, top = (round(box[axis] / divisor) for axis in (0, 1))
        width = round((box[0] + box[2]) / divisor) - left
        height = round((box[1] + box[3]) / divisor) - top
        margin = left % (_BLOCK_WIDTHS[kind] // divisor)  # a region must start at a block
        for shortcut in (_FAST_UPSAMPLING, _FAST_DCT):
            library.tj3Set(handle, shortcut, spare > 0)
        pixels = np.empty((height, margin + width, 3), np.uint8)
        failed = (
            library.tj3SetScalingFactor(handle, _Fraction(1, divisor))
            or library.tj3SetCroppingRegion(
                handle, _Region(left - margin, top, margin + width, height)
            )
            or library.tj3Decompress8(handle, *source, pixels.ctypes.data, 0, _RGB)
        )
        return None if failed else pixels[:, margin:]
    finally:
        library.tj3Destroy(handle)


def whole(width: int, height: int) -> Box:
    return 0, 0, width, height
