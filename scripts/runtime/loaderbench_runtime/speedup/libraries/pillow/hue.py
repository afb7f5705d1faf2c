"""Pillow's conversions to and from HSV, by tables of what Pillow made of each colour so far."""

import mmap
from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.speedup.libraries.pillow.deferred import is_large, view_of
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.scope import entered
from loaderbench_runtime.speedup.self_check import Shortcut

HUE = Shortcut("changing hues")
_COLOURS, _KNOWN = 2**24, 0xFF << 24
# By the wanted mode. Forked workers fill the same pages, and an untouched page takes no memory.
_tables = {mode: np.frombuffer(mmap.mmap(-1, 4 * _COLOURS), "<u4") for mode in ("HSV", "RGB")}


def _convert(image: Image.Image, mode: Any = None, *others: Any, **keywords: Any) -> Any:
    if (image.mode, mode) not in (("RGB", "HSV"), ("HSV", "RGB")) or others or keywords:
        return NotImplemented
    if not is_large(image) or "transparency" in image.info:
        return NotImplemented
    # Each colour is read as four bytes, of which the last belongs to the next.
    packed = (view.pixels() if (view := view_of(image)) else image).tobytes() + b"\0"
    colours = np.ndarray(len(packed) // 3, "<u4", packed, strides=3) & (_COLOURS - 1)
    converted = _tables[mode].take(colours, mode="wrap")
    if not converted.all():
        new = np.flatnonzero(converted == 0)
        converted[new] = _tables[mode][colours[new]] = _by_pillow(colours[new], image.mode, mode)
    return image._new(_image_of(converted, image.size, mode).im)


def _by_pillow(colours: Any, mode: str, wanted: str) -> Any:
    with entered(None):
        packed = _image_of(colours, (len(colours), 1), mode).convert(wanted).tobytes() + b"\0"
    return np.ndarray(len(colours), "<u4", packed, strides=3) | np.uint32(_KNOWN)


def _image_of(colours: Any, size: tuple[int, int], mode: str) -> Image.Image:
    if mode == "RGB":
        return Image.frombytes(mode, size, colours.data, "raw", "RGBX")
    return Image.merge(
        mode, Image.frombuffer("RGBX", size, colours, "raw", "RGBX", 0, 1).split()[:3]
    )


PATCHES = [Patch(HUE, "PIL.Image", "Image.convert", _convert)]
