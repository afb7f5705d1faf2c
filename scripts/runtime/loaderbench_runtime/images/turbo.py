"""Decodes only the wanted part of a JPEG, at a reduced scale if that is enough.

It calls libjpeg-turbo 3 itself, because no Python binding offers cropped decoding.
"""

import ctypes
import io
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes import c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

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
_CHROMA_REACH = 8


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
    with _reader(jpeg) as reader:
        if not reader:
            return None
        box = choose(*reader.size)
        divisor = _divisor(min(box[2:]), least_side)
        left, top = (round(box[axis] / divisor) for axis in (0, 1))
        right, bottom = (round((box[axis] + box[axis + 2]) / divisor) for axis in (0, 1))
        is_shrunk = bool(least_side and min(box[2:]) >= least_side)
        return reader.read((left, top, right - left, bottom - top), divisor, roughly=is_shrunk)


def decode_exactly(jpeg: Any, box: Box, divisor: int = 1) -> Any:
    """Decodes a box of the image reduced by `divisor` as Pillow would, or gives None."""
    with _reader(jpeg) as reader:
        if not reader:
            return None
        # The chroma at a region's sides is interpolated without its neighbours, so take some more.
        left, top, width, height = box
        start = max(0, left - _CHROMA_REACH)
        end = min(math.ceil(reader.size[0] / divisor), left + width + _CHROMA_REACH)
        pixels = reader.read((start, top, end - start, height), divisor, roughly=False)
        return None if pixels is None else pixels[:, left - start : left - start + width]


class _Reader(NamedTuple):
    handle: c_void_p
    stored: Any  # the file, as an array
    block_width: int
    size: tuple[int, int]

    def read(self, box: Box, divisor: int, roughly: bool) -> Any:
        library, handle, (left, top, width, height) = turbojpeg(), self.handle, box
        margin = left % (self.block_width // divisor)  # a region must start at a block
        for shortcut in (_FAST_UPSAMPLING, _FAST_DCT):
            library.tj3Set(handle, shortcut, roughly)
        pixels = np.empty((height, margin + width, 3), np.uint8)
        source = self.stored.ctypes.data, len(self.stored)
        failed = (
            library.tj3SetScalingFactor(handle, _Fraction(1, divisor))
            or library.tj3SetCroppingRegion(
                handle, _Region(left - margin, top, margin + width, height)
            )
            or library.tj3Decompress8(handle, *source, pixels.ctypes.data, 0, _RGB)
        )
        return None if failed else pixels[:, margin:]


@contextmanager
def _reader(jpeg: Any) -> Iterator[_Reader | None]:
    """Gives None if there is no TurboJPEG, or if the file's header is unusual."""
    if not (library := turbojpeg()):
        yield None
        return
    stored, handle = np.frombuffer(jpeg, np.uint8), c_void_p(library.tj3Init(_DECOMPRESS))
    try:
        failed = library.tj3DecompressHeader(handle, stored.ctypes.data, len(stored))
        kind, width, height = (library.tj3Get(handle, n) for n in (_SUBSAMPLING, _WIDTH, _HEIGHT))
        is_usual = not failed and kind in range(len(_BLOCK_WIDTHS))
        yield _Reader(handle, stored, _BLOCK_WIDTHS[kind], (width, height)) if is_usual else None
    finally:
        library.tj3Destroy(handle)


def whole(width: int, height: int) -> Box:
    return 0, 0, width, height
