"""Pillow's interpolated rotations, shears and shifts, in OpenCV. Nearest ones are fast already."""

from typing import Any

import numpy as np
from PIL import Image

from loaderbench_runtime.images.shortcuts.deferred import is_large_rgb, pixels_of, with_pixels
from loaderbench_runtime.images.shortcuts.opencv import wanted_opencv
from loaderbench_runtime.images.shortcuts.patching import Patch, note_use

WARPS = "rotations"
_METHODS = {Image.Resampling.BILINEAR: "INTER_LINEAR", Image.Resampling.BICUBIC: "INTER_CUBIC"}
_LONGEST_SIDE = 2**15 - 2  # OpenCV's limit


def _transform(
    image: Image.Image,
    size: Any,
    method: Any,
    data: Any = None,
    resample: Any = Image.Resampling.NEAREST,
    fill: int = 1,
    fillcolor: Any = None,
) -> Any:
    if method != Image.Transform.AFFINE or resample not in _METHODS or not is_large_rgb(image):
        return NotImplemented
    if data is None or not 0 < min(size) <= max(*size, *image.size) < _LONGEST_SIDE:
        return NotImplemented
    if not (cv2 := wanted_opencv()):
        return NotImplemented
    note_use(WARPS)
    size, matrix = tuple(size), np.array(data[:6], float).reshape(2, 3)
    matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5  # a pixel's centre is at 0.5 in Pillow
    warped = cv2.warpAffine(
        pixels_of(image).astype(np.float32),
        matrix,
        size,
        flags=getattr(cv2, _METHODS[resample]) | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    warped = warped.clip(0, 255, warped).astype(np.uint8)  # Pillow drops the fraction
    ones = np.ones(image.size[::-1], np.uint8)
    inside = cv2.warpAffine(ones, matrix, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
    row = np.asarray(Image.new("RGB", (size[0], 1), fillcolor or 0))
    return with_pixels(image, cv2.copyTo(warped, inside, row.repeat(size[1], 0)))


PATCHES = [Patch(WARPS, "PIL.Image", "Image", "transform", _transform)]
