"""The stock work on a sample, shared by every library that leaves that work to its user."""

import io
from collections.abc import Sequence
from typing import Any

import torch
from PIL import Image
from torch.utils.data import default_collate
from torchvision import transforms

from loaderbench.loaders.contract import (
    CROP_RATIO,
    CROP_SCALE,
    CROP_SIZE,
    CUTOUT_SIZE,
    EVAL_SHORT_SIDE,
    Batch,
    LoadSpec,
    parse_target,
)

Item = tuple[int, torch.Tensor, Any]


def cut_out(image: Image.Image) -> Image.Image:
    side = CUTOUT_SIZE
    left, top = (int(torch.randint(max(1, extent - side + 1), ())) for extent in image.size)
    image.paste(0, (left, top, left + side, top + side))
    return image


def _steps(transform: str) -> list[Any]:
    flip = transforms.RandomHorizontalFlip()
    return {
        "decode": [],
        "augment": [flip, cut_out],
        "train": [
            transforms.RandomResizedCrop(CROP_SIZE, CROP_SCALE, CROP_RATIO),
            flip,
        ],
        "eval": [transforms.Resize(EVAL_SHORT_SIDE), transforms.CenterCrop(CROP_SIZE)],
    }[transform]


class Pipeline:
    def __init__(self, spec: LoadSpec) -> None:
        self._spec = spec
        self._transform = transforms.Compose([*_steps(spec.transform), transforms.PILToTensor()])

    def from_bytes(self, sample_id: Any, jpeg: bytes, target: Any) -> Item:
        return self.from_image(sample_id, Image.open(io.BytesIO(jpeg)), target)

    def from_array(self, sample_id: Any, pixels: Any, target: Any) -> Item:
        if pixels.shape[2:] == (1,):  # a grey image, which Pillow wants without the axis
            pixels = pixels[..., 0]
        return self.from_image(sample_id, Image.fromarray(pixels), target)

    def from_image(self, sample_id: Any, image: Image.Image, target: Any) -> Item:
        if image.mode != "RGB":
            image = image.convert("RGB")
        return int(sample_id), self._transform(image), parse_target(target, self._spec.task)

    def collate(self, items: Sequence[Item]) -> Batch:
        ids, images, targets = map(list, zip(*items, strict=True))
        return Batch(
            default_collate(ids),
            images if self._spec.ragged else default_collate(images),
            default_collate(targets) if self._spec.task == "labels" else targets,
        )
