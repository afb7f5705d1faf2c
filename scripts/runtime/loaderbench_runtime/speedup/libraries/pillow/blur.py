"""Blurs as two passes of a short kernel. torchvision and Pillow make one pass of a square one."""

import math
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from loaderbench_runtime.speedup.libraries.pillow.deferred import (
    array_of,
    image_of,
    is_large_rgb,
    jpeg_view,
    with_jpeg_pixels,
)
from loaderbench_runtime.speedup.patching import Patch
from loaderbench_runtime.speedup.self_check import Shortcut

BLURRING, PILLOW_BLURRING = Shortcut("blurring", "rounded"), Shortcut("Pillow's blur", "close")
SHARPENING = Shortcut("sharpening")
_REACH = 3.5  # in standard deviations. What lies past it moves no pixel by a quarter of a level


def _gaussian_blur(img: Any, kernel_size: Any, sigma: Any = None) -> Any:
    if not (view := jpeg_view(img)):
        return NotImplemented
    sizes: Any = [kernel_size] * 2 if type(kernel_size) is int else kernel_size
    sigmas: Any = [sigma] * 2 if type(sigma) is float else sigma
    if not _is_pair_of(int, sizes) or not _is_pair_of(float, sigmas):
        return NotImplemented
    if not all(size % 2 and 0 < size < min(img.size) for size in sizes):
        return NotImplemented
    if not all(1e-3 < each < 1e3 for each in sigmas):
        return NotImplemented
    across, down = map(_gaussian, sizes, sigmas)
    made = with_jpeg_pixels(img, _blurred(view.pixels(), across, down, "reflect"))
    made.info = {}  # torchvision goes through a tensor
    return made


def _is_pair_of(kind: type, values: Any) -> bool:
    return type(values) in (list, tuple) and [*map(type, values)] == [kind, kind]


def _v2_blur(step: Any, inpt: Any, params: dict[str, Any]) -> Any:
    if not type(step).__module__.startswith("torchvision."):
        return NotImplemented
    return _gaussian_blur(inpt, step.kernel_size, params["sigma"])


def _gaussian(size: int, sigma: float) -> Any:
    reach = min(size // 2, math.ceil(_REACH * sigma - 0.5))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return (weights / weights.sum()).astype(np.float32)


def _blurred(pixels: Any, across: Any, down: Any, border: Any) -> Any:
    margins = [(len(down) // 2,) * 2, (len(across) // 2,) * 2, (0, 0)]
    padded = np.pad(pixels, margins, border)
    # As one long line, in which a neighbour lies a fixed number of values further on.
    line = _convolved(padded.reshape(-1).astype(np.float32), down, padded.strides[0])
    line = _convolved(line, across, 3)
    line += 0.5
    strides = padded.strides[0], 3, 1
    return np.lib.stride_tricks.as_strided(line.astype(np.uint8), pixels.shape, strides).copy()


def _convolved(line: Any, kernel: Any, step: int) -> Any:
    reach = len(kernel) // 2
    length = len(line) - 2 * reach * step
    result, pair = line[reach * step :][:length] * kernel[reach], np.empty(length, np.float32)
    for tap in range(reach):
        np.add(line[tap * step :][:length], line[(2 * reach - tap) * step :][:length], out=pair)
        pair *= kernel[tap]
        result += pair
    return result


def _smooth(image: Image.Image, filter: Any) -> Any:
    """The filter behind a change of sharpness: a box of 3 by 3, whose centre counts five times."""
    if filter is not ImageFilter.SMOOTH or not is_large_rgb(image) or min(image.size) < 3:
        return NotImplemented
    result = np.array(array_of(image))  # whose border stays
    values = result.astype(np.uint16)
    sums = values[:-2] + values[1:-1] + values[2:]
    sums = sums[:, :-2] + sums[:, 1:-1] + sums[:, 2:]
    result[1:-1, 1:-1] = (sums + 4 * values[1:-1, 1:-1] + 6) // 13
    return image._new(image_of(result).im)


def _filter(image: Image.Image, filter: Any) -> Any:
    if type(filter) is not ImageFilter.GaussianBlur or not (view := jpeg_view(image)):
        return NotImplemented
    if not isinstance(filter.radius, int | float) or not 0.05 < filter.radius < 3:
        return NotImplemented  # Pillow's own takes no longer for a larger radius
    kernel = _three_boxes(filter.radius)
    return with_jpeg_pixels(image, _blurred(view.pixels(), kernel, kernel, "edge"))


def _three_boxes(sigma: float) -> Any:
    """Pillow's stand-in for a Gaussian: three boxes with partial ends (Gwosdek et al., 2011)."""
    variance = sigma**2 / 3
    reach = math.floor((math.sqrt(12 * variance + 1) - 1) / 2)
    end = (
        (2 * reach + 1) * (reach * (reach + 1) - 3 * variance) / (6 * (variance - (reach + 1) ** 2))
    )
    box = np.array([end, *[1] * (2 * reach + 1), end])
    kernel = np.convolve(np.convolve(box, box), box)
    return (kernel / kernel.sum()).astype(np.float32)


PATCHES = [
    Patch(BLURRING, "torchvision.transforms.functional", "gaussian_blur", _gaussian_blur),
    Patch(BLURRING, "torchvision.transforms.v2", "GaussianBlur.transform", _v2_blur),
    Patch(SHARPENING, "PIL.Image", "Image.filter", _smooth),
    Patch(PILLOW_BLURRING, "PIL.Image", "Image.filter", _filter),
]
