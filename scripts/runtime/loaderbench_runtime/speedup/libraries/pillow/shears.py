"""Pillow's bicubic shears and shifts. Each line only slides, so four taps do in place of 16."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from loaderbench_runtime.speedup.libraries.pillow.deferred import (
    array_of,
    image_of,
    jpeg_view,
    with_jpeg_pixels,
)
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.self_check import Shortcut

SHEARING = Shortcut("shearing", "rounded")
# Pillow's cubic, with a row for each power of the fraction and a column for each tap.
_CUBIC = np.array([[0, 1, 0, 0], [-1, 0, 1, 0], [2, -2, 1, -1], [-1, 1, -1, 1]])


def _transform(
    image: Image.Image,
    size: Any,
    method: Any,
    data: Any = None,
    resample: Any = Image.Resampling.NEAREST,
    fill: int = 1,
    fillcolor: Any = None,
) -> Any:
    if not (view := jpeg_view(image)) or type(size) is not tuple or size != image.size:
        return NotImplemented
    if method != Image.Transform.AFFINE or resample != Image.Resampling.BICUBIC or fill != 1:
        return NotImplemented
    if type(data) not in (tuple, list) or not all(isinstance(each, int | float) for each in data):
        return NotImplemented
    if len(data) != 6 or not np.isfinite(data).all():
        return NotImplemented
    colour = Image.new("RGB", (1, 1), 0 if fillcolor is None else fillcolor).tobytes()
    if (data[0], *data[3:]) == (1, 0, 1, 0):
        return with_jpeg_pixels(image, _slid(view.pixels(), data[1], data[2], colour))
    if (*data[:3], data[4]) == (1, 0, 0, 1):
        slid = _slid(_transposed(view.pixels()), data[3], data[5], colour)
        return with_jpeg_pixels(image, _transposed(slid))
    return NotImplemented


def _transposed(pixels: Any) -> Any:
    return array_of(image_of(pixels).transpose(Image.Transpose.TRANSPOSE))


def _slid(pixels: Any, slope: float, shift: float, colour: bytes) -> Any:
    """Takes each pixel from `slope * y + shift` further right, with centres at a half."""
    height, width, _channels = pixels.shape
    sloped = slope * (np.arange(height) + 0.5)
    # Summed in Pillow's order, so that a pixel just at the edge falls on the same side.
    places = (np.arange(width) + 0.5) + sloped[:, None] + shift
    firsts, ends = (places < 0).sum(1), (places < width).sum(1)
    offsets = (sloped + shift).clip(-width, width)
    whole = np.floor(offsets)
    weights = (((offsets - whole)[:, None] ** np.arange(4)) @ _CUBIC).astype(np.float32)
    margin = int(np.abs(whole).max()) + 2
    padded = np.pad(pixels, [(0, 0), (margin, margin), (0, 0)], "edge").reshape(height, -1)
    starts = 3 * (whole.astype(int) + margin - 1)
    rows = sliding_window_view(padded, 3 * (width + 3), 1)[np.arange(height), starts]
    rows = rows.astype(np.float32)
    result = rows[:, : 3 * width] * weights[:, :1]
    for tap in (1, 2, 3):
        result += rows[:, 3 * tap : 3 * (width + tap)] * weights[:, tap : tap + 1]
    result += 1e-3  # Pillow drops the fraction, and a flat area must not fall just short
    result = result.clip(0, 255, result).astype(np.uint8)
    filled = np.frombuffer(colour * width, np.uint8)
    for row, first, end in zip(result, (3 * firsts).tolist(), (3 * ends).tolist(), strict=True):
        if first:
            row[:first] = filled[:first]
        if end < len(row):
            row[end:] = filled[end:]
    return result.reshape(pixels.shape)


PATCHES = [Patch(SHEARING, "PIL.Image", "Image.transform", _transform)]
