"""The steps at their fastest: decode only the crop, resize in uint8, and never transpose."""

import math
import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch.nn.functional import interpolate

from loaderbench.workloads.contract import remark
from loaderbench.workloads.images.transforms import (
    CentreCrop,
    Cutout,
    RandomCrop,
    RandomFlip,
    Step,
    no_operator,
    split_crop,
)
from loaderbench.workloads.images.turbo import Box, decode_box, turbojpeg, whole


def random_box(width: int, height: int, crop: RandomCrop = RandomCrop()) -> Box:
    """Distributed as torchvision's RandomResizedCrop, which draws through tensors and slowly."""
    for _attempt in range(10):
        area = width * height * random.uniform(*crop.scale)
        ratio = math.exp(random.uniform(*map(math.log, crop.ratio)))
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < across <= width and 0 < down <= height:
            return random.randint(0, width - across), random.randint(0, height - down), across, down
    across = min(width, round(height * crop.ratio[1]))
    down = min(height, round(width / crop.ratio[0]))
    return (width - across) // 2, (height - down) // 2, across, down


def central_box(width: int, height: int, crop: CentreCrop = CentreCrop()) -> Box:
    side = round(min(width, height) * crop.size / crop.short_side)
    return (width - side) // 2, (height - side) // 2, side, side


class Tuned:
    def __init__(self, steps: Sequence[Step]) -> None:
        self._crop, self._others = split_crop(steps)
        self._choose: Any = whole
        if isinstance(self._crop, RandomCrop):
            self._choose = partial(random_box, crop=self._crop)
        elif self._crop:
            self._choose = partial(central_box, crop=self._crop)
        for step in (each for each in self._others if not isinstance(each, RandomFlip | Cutout)):
            raise no_operator("The tuned decoder", step)
        if not turbojpeg():
            remark("Pillow decoded, since this Python has no TurboJPEG 3 (pip install turbojpeg)")

    def from_bytes(self, jpeg: Any) -> Any:
        """An array of H x W x 3."""
        side = self._crop.size if self._crop else None
        # With NumPy's stride for the new axis, torch would leave its fast path.
        image = torch.from_numpy(decode_box(jpeg, self._choose, side))[None].permute(0, 3, 1, 2)
        if side:
            image = interpolate(image, side, mode="bilinear", antialias=True)
        for step in self._others:
            if isinstance(step, Cutout):
                top, left = (random.randint(0, max(0, n - step.size)) for n in image.shape[2:])
                image.numpy()[..., top : top + step.size, left : left + step.size] = 0
            elif random.random() < 0.5:
                image = image.flip(3)
        return image.numpy()[0].transpose(1, 2, 0)
