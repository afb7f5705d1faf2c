"""Gaussian blurs as two passes of a short kernel. torchvision makes one pass of a square one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch.nn.functional import conv2d, pad

from loaderbench_runtime.images.shortcuts.deferred import (
    is_large_rgb,
    is_rgb,
    pixels_of,
    with_pixels,
)
from loaderbench_runtime.images.shortcuts.opencv import wanted_opencv
from loaderbench_runtime.images.shortcuts.patching import Patch, note_use

BLUR = "blurring"
_REACH = 4  # in standard deviations, past which a weight changes no byte


def _gaussian_blur(img: Any, kernel_size: Any, sigma: Any = None) -> Any:
    is_tensor = torch.is_tensor(img) and img.ndim == 3 and img.dtype in (torch.uint8, torch.float32)
    if not (is_rgb(img) or (is_tensor and img.is_cpu)):
        return NotImplemented
    if not all(isinstance(each, Sequence) and len(each) == 2 for each in (kernel_size, sigma)):
        return NotImplemented
    least_side = min(img.shape[1:] if is_tensor else img.size)
    if not all(size % 2 and 0 < size < 2 * least_side for size in kernel_size) or min(sigma) <= 0:
        return NotImplemented
    note_use(BLUR)
    across, down = map(_gaussian, kernel_size, sigma)
    if is_tensor:
        return _convolved(img.as_subclass(torch.Tensor), across, down).as_subclass(type(img))
    if cv2 := wanted_opencv():
        return with_pixels(img, cv2.sepFilter2D(pixels_of(img), -1, across, down))
    planes = torch.from_numpy(np.array(pixels_of(img))).permute(2, 0, 1)
    return with_pixels(img, _convolved(planes, across, down).permute(1, 2, 0).numpy())


def _v2_blur(step: Any, inpt: Any, params: dict[str, Any]) -> Any:
    if torch.is_tensor(inpt) and type(inpt).__name__ not in ("Tensor", "Image"):  # such as a mask
        return NotImplemented
    return _gaussian_blur(inpt, step.kernel_size, params["sigma"])


def _gaussian(size: int, sigma: float) -> Any:
    reach = min(size // 2, math.ceil(_REACH * sigma))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    weights[weights < 1e-8] = 0  # the CPU is slow with numbers that are nearly zero
    return (weights / weights.sum()).astype(np.float32)


def _convolved(planes: torch.Tensor, across: Any, down: Any) -> torch.Tensor:
    count, margins = len(planes), [len(across) // 2] * 2 + [len(down) // 2] * 2
    values = pad(planes[None].float(), margins, mode="reflect")
    for kernel in (torch.from_numpy(across)[None], torch.from_numpy(down)[:, None]):
        values = conv2d(values, kernel.expand(count, 1, -1, -1), groups=count)
    return values[0] if planes.is_floating_point() else values[0].round_().to(torch.uint8)


def _filter(image: Image.Image, filter: Any) -> Any:
    if type(filter) is not ImageFilter.GaussianBlur or not is_large_rgb(image):
        return NotImplemented
    radius = filter.radius
    if not isinstance(radius, int | float) or not 0 < radius < 5 or not (cv2 := wanted_opencv()):
        return NotImplemented  # Pillow's own takes no longer for a larger radius
    note_use(BLUR)
    kernel = _three_boxes(radius)
    blurred = cv2.sepFilter2D(pixels_of(image), -1, kernel, kernel, borderType=cv2.BORDER_REPLICATE)
    return with_pixels(image, blurred)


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
    Patch(BLUR, "torchvision.transforms.functional", "", "gaussian_blur", _gaussian_blur),
    Patch(BLUR, "torchvision.transforms.v2", "GaussianBlur", "transform", _v2_blur),
    Patch(BLUR, "PIL.Image", "Image", "filter", _filter),
]
