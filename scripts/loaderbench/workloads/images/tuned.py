"""The steps at their fastest: decode only the crop, resize in uint8, and never transpose."""

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch.nn.functional import interpolate

from loaderbench.workloads.contract import remark
from loaderbench.workloads.images.transforms import (
    Cutout,
    RandomCrop,
    RandomFlip,
    Step,
    central_box,
    no_operator,
    random_box,
    split_crop,
)
from loaderbench.workloads.images.turbo import decode_box, turbojpeg, whole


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
