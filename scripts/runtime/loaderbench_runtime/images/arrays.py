"""Resizes and mirrors arrays of H x W x 3 with torch's vectorised kernels for uint8."""

from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from loaderbench_runtime.images.transforms import Size


def resized(pixels: Any, size: Size, method: str = "bilinear") -> Any:
    """Uses Pillow's filters, so a value differs from Pillow's by at most its rounding."""
    return _as_array(interpolate(_as_tensor(pixels), size[::-1], mode=method, antialias=True))


def mirrored(pixels: Any) -> Any:
    return _as_array(_as_tensor(pixels).flip(3))


def _as_tensor(pixels: Any) -> torch.Tensor:
    # NumPy closes the gaps between rows sooner than torch does. And with the stride that
    # [None] gives the new axis, torch would leave its fast path.
    pixels = np.require(pixels, requirements=["C", "W"]).reshape(1, *pixels.shape)
    return torch.from_numpy(pixels.transpose(0, 3, 1, 2))


def _as_array(image: torch.Tensor) -> Any:
    return image.numpy()[0].transpose(1, 2, 0)
