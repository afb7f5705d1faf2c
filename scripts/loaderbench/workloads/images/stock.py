"""The steps as most training scripts do them, with Pillow and torchvision."""

import io
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from PIL import Image
from torchvision import transforms

from loaderbench.workloads.images.transforms import (
    CUTOUT_SIZE,
    CentreCrop,
    Cutout,
    RandomCrop,
    RandomFlip,
    Step,
)


def cut_out(image: Image.Image, side: int = CUTOUT_SIZE) -> Image.Image:
    left, top = (int(torch.randint(max(1, extent - side + 1), ())) for extent in image.size)
    image.paste(0, (left, top, left + side, top + side))
    return image


def _by_torchvision(step: Step) -> list[Any]:
    match step:
        case RandomCrop():
            return [transforms.RandomResizedCrop(step.size, step.scale, step.ratio)]
        case CentreCrop():
            return [transforms.Resize(step.short_side), transforms.CenterCrop(step.size)]
        case RandomFlip():
            return [transforms.RandomHorizontalFlip()]
        case Cutout():
            return [partial(cut_out, side=step.size)]


class Stock:
    def __init__(self, steps: Sequence[Step]) -> None:
        operators = [each for step in steps for each in _by_torchvision(step)]
        self._transform = transforms.Compose([*operators, transforms.PILToTensor()])

    def from_bytes(self, jpeg: bytes) -> torch.Tensor:
        return self.from_image(Image.open(io.BytesIO(jpeg)))

    def from_array(self, pixels: Any) -> torch.Tensor:
        if pixels.shape[2:] == (1,):  # a grey image, which Pillow wants without the axis
            pixels = pixels[..., 0]
        return self.from_image(Image.fromarray(pixels))

    def from_image(self, image: Image.Image) -> torch.Tensor:
        return self._transform(image if image.mode == "RGB" else image.convert("RGB"))
