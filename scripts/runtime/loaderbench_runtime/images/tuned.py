"""The steps at their fastest: decode only the crop, resize in uint8, and never transpose."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.errors import remark
from loaderbench_runtime.images.boxes import moved
from loaderbench_runtime.images.transforms import (
    Box,
    Cutout,
    Function,
    RandomCrop,
    RandomFlip,
    Size,
    Step,
    central_box,
    is_geometric,
    no_operator,
    random_box,
    size_after,
    split_crop,
)
from loaderbench_runtime.images.turbo import decode_box, turbojpeg, whole


class Tuned:
    def __init__(self, steps: Sequence[Step], task: str, decoding: Decoding = Decoding()) -> None:
        self._decoding = decoding
        self._steps, (self._crop, self._others) = steps, split_crop(steps)
        self._moves_boxes = task == "boxes" and is_geometric(steps)
        if steps and isinstance(steps[0], Function):
            raise no_operator("The tuned decoder", steps[0])
        if not turbojpeg():
            remark("Pillow decoded, since this Python has no TurboJPEG 3 (pip install turbojpeg)")

    def from_bytes(self, encoded: Any, target: Any = None) -> tuple[Any, Any]:
        """An array of H x W x 3, and its target."""
        image, shown, size = self._decoded(encoded)
        if self._crop or image.shape[2:] != size[::-1]:
            image = interpolate(image, size[::-1], mode="bilinear", antialias=True)
        flipped = False
        for step in self._others:
            if isinstance(step, Cutout):
                top, left = (random.randint(0, max(0, n - step.size)) for n in image.shape[2:])
                image.numpy()[..., top : top + step.size, left : left + step.size] = 0
            elif isinstance(step, RandomFlip) and (flipped := random.random() < 0.5):
                image = image.flip(3)
        if self._moves_boxes:
            target = moved(target, shown, size, flipped)
        return image.numpy()[0].transpose(1, 2, 0), target

    def _decoded(self, encoded: Any) -> tuple[torch.Tensor, Box, Size]:
        """The pixels, the part of the stored image that they show, and the size to give them."""
        crop, chosen = self._crop, []

        def choose(width: int, height: int) -> Box:
            if isinstance(crop, RandomCrop):
                chosen.append(random_box(width, height, crop))
            else:
                chosen.append(central_box(width, height, crop) if crop else whole(width, height))
            return chosen[-1]

        pixels = decode_box(encoded, choose, crop.size if crop else None, self._decoding)
        # NumPy closes the gaps between rows sooner than torch does. And with the stride that
        # [None] gives the new axis, torch would leave its fast path.
        pixels = np.ascontiguousarray(pixels).reshape(1, *pixels.shape)
        image = torch.from_numpy(pixels.transpose(0, 3, 1, 2))
        return image, chosen[-1], size_after(chosen[-1][2:], self._steps)
