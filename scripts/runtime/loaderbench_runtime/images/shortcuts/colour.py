"""Pillow's enhancers and its conversions to and from HSV, in OpenCV."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageEnhance

from loaderbench_runtime.images.shortcuts.deferred import (
    FEWEST_PIXELS,
    is_large_rgb,
    pixels_of,
    view_of,
    with_pixels,
)
from loaderbench_runtime.images.shortcuts.opencv import opencv, wanted_opencv
from loaderbench_runtime.images.shortcuts.patching import Patch, note_use

COLOUR = "colour changes"
_ROUND_DOWN = -0.499  # Pillow drops the fraction where OpenCV rounds
_SMOOTHING = np.array([[1, 1, 1], [1, 5, 1], [1, 1, 1]], np.float32) / 13
_HSV_TO_BYTES = (255 / 360, 255, 1)


class _Enhancer(NamedTuple):
    """Blends an image with a plainer one: an array, or a single level of grey."""

    image: Image.Image
    pixels: Any
    plain: Any

    def enhance(self, factor: float) -> Image.Image:
        factor, pixels = float(factor), self.pixels
        if isinstance(self.plain, int):
            terms = pixels, 0.0, (1 - factor) * self.plain + _ROUND_DOWN
        else:
            terms = self.plain, 1 - factor, _ROUND_DOWN
        return with_pixels(self.image, opencv().addWeighted(pixels, factor, *terms))


@dataclass(frozen=True)
class _EnhancerClass:
    plain_of: Callable[[Any], Any]

    def __call__(self, image: Image.Image) -> Any:
        if not is_large_rgb(image) or min(image.size) < 3 or not wanted_opencv():
            return NotImplemented
        note_use(COLOUR)
        return _Enhancer(image, pixels := pixels_of(image), self.plain_of(pixels))


def _black(_pixels: Any) -> int:
    return 0


def _mean_grey(pixels: Any) -> int:
    cv2 = opencv()
    return int(cv2.mean(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))[0] + 0.5)


def _greyed(pixels: Any) -> Any:
    cv2 = opencv()
    return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def _smoothed(pixels: Any) -> Any:
    smoothed = opencv().filter2D(pixels, -1, _SMOOTHING)
    smoothed[[0, -1]], smoothed[:, [0, -1]] = pixels[[0, -1]], pixels[:, [0, -1]]  # as in Pillow
    return smoothed


def _convert(image: Image.Image, mode: Any = None, *others: Any, **keywords: Any) -> Any:
    """Goes through floats, since OpenCV's HSV in bytes is rounded otherwise than Pillow's."""
    if (image.mode, mode) not in (("RGB", "HSV"), ("HSV", "RGB")) or others or keywords:
        return NotImplemented
    if image.width * image.height < FEWEST_PIXELS or not (cv2 := wanted_opencv()):
        return NotImplemented
    note_use(COLOUR)
    values, scales = pixels_of(image).astype(np.float32), _hsv_scales(image.width, mode)
    if mode == "HSV":
        values = cv2.cvtColor(values, cv2.COLOR_RGB2HSV)
        values *= scales
        return with_pixels(image, values.astype(np.uint8), mode)
    values *= scales
    return with_pixels(image, cv2.convertScaleAbs(cv2.cvtColor(values, cv2.COLOR_HSV2RGB)), mode)


@lru_cache(8)
def _hsv_scales(width: int, mode: str) -> Any:
    """A whole row of them, since NumPy is slow along an axis of three."""
    scales = np.array(_HSV_TO_BYTES) ** (1 if mode == "HSV" else -1)
    return np.tile(scales.astype(np.float32), (width, 1))


def _split(image: Image.Image) -> Any:
    """torchvision shifts the hue between this and `merge`."""
    if image.mode != "HSV" or not view_of(image):
        return NotImplemented
    return tuple(with_pixels(image, each, "L") for each in opencv().split(pixels_of(image)))


def _merge(mode: str, bands: Any) -> Any:
    if mode != "HSV" or len(bands) != 3 or not any(map(view_of, bands)) or not opencv():
        return NotImplemented
    if any((each.mode, each.size) != ("L", bands[0].size) for each in bands):
        return NotImplemented
    return with_pixels(bands[0], opencv().merge(list(map(pixels_of, bands))), mode)


def _point(image: Image.Image, lut: Any, mode: Any = None) -> Any:
    """Posterising, solarising and inverting come down to this."""
    if image.mode != "RGB" or mode or not view_of(image) or not opencv():
        return NotImplemented
    if not isinstance(lut, list) or len(lut) != 3 * 256:
        return NotImplemented
    table = np.array(lut).round().clip(0, 255).astype(np.uint8).reshape(3, 256)
    note_use(COLOUR)
    return with_pixels(image, opencv().LUT(pixels_of(image), table.T.copy()[None]))


_PLAIN = {"Brightness": _black, "Contrast": _mean_grey, "Color": _greyed, "Sharpness": _smoothed}
PATCHES = [
    *(Patch(COLOUR, ImageEnhance.__name__, "", n, _EnhancerClass(p)) for n, p in _PLAIN.items()),
    Patch(COLOUR, "PIL.Image", "Image", "convert", _convert),
    Patch(COLOUR, "PIL.Image", "Image", "split", _split),
    Patch(COLOUR, "PIL.Image", "", "merge", _merge),
    Patch(COLOUR, "PIL.Image", "Image", "point", _point),
]
