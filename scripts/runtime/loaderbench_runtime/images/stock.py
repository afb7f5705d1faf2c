"""The steps as most training scripts do them, with Pillow and torchvision."""

import io
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import torch
from PIL import Image
from torchvision import transforms

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.errors import Unsupported
from loaderbench_runtime.images.boxes import moved
from loaderbench_runtime.images.decoding import as_rgb
from loaderbench_runtime.images.own_function import OwnFunction
from loaderbench_runtime.images.transforms import (
    CUTOUT_SIZE,
    DEVIATION,
    MEAN,
    CentreCrop,
    Cutout,
    Normalise,
    RandAugment,
    RandomCrop,
    RandomFlip,
    Resize,
    Step,
    is_geometric,
    needs_pillow,
)
from loaderbench_runtime.processing import own_function


def cut_out(image: Image.Image, side: int = CUTOUT_SIZE) -> Image.Image:
    left, top = (int(torch.randint(max(1, extent - side + 1), ())) for extent in image.size)
    image.paste(0, (left, top, left + side, top + side))
    return image


def _by_torchvision(step: Step, library: Any) -> list[Any]:
    match step:
        case RandomCrop():
            return [library.RandomResizedCrop(step.size, step.scale, step.ratio)]
        case CentreCrop():
            return [library.Resize(step.short_side), library.CenterCrop(step.size)]
        case Resize():
            return [library.Resize(step.short_side, max_size=step.long_side)]
        case RandomFlip():
            return [library.RandomHorizontalFlip()]
        case RandAugment():
            return [library.RandAugment()]
        case Normalise():
            return [library.Compose([library.ToTensor(), library.Normalize(MEAN, DEVIATION)])]
    return []


class _Torchvision:
    """The steps in torchvision. Boxes need its v2 transforms, which move them with the image."""

    def __init__(self, steps: Sequence[Step], task: str) -> None:
        self._moves_boxes = task == "boxes" and is_geometric(steps)
        if task == "boxes" and needs_pillow(steps):
            raise Unsupported("RandAugment is for classifiers, and cannot move boxes")
        library = import_module("torchvision.transforms.v2") if self._moves_boxes else transforms
        self._operators = [each for step in steps for each in _by_torchvision(step, library)]
        self._cutouts = [step.size for step in steps if isinstance(step, Cutout)]

    def __call__(self, image: Image.Image, target: Any) -> tuple[torch.Tensor, Any]:
        if self._moves_boxes:
            image, target = self._with_boxes(image, target)
        else:
            for operator in self._operators:
                image = operator(image)
        for side in self._cutouts:
            image = cut_out(image, side)
        if isinstance(image, torch.Tensor):
            return image, target
        return transforms.functional.pil_to_tensor(image), target

    def _with_boxes(self, image: Image.Image, stored: Any) -> tuple[Image.Image, Any]:
        from torchvision.tv_tensors import BoundingBoxes

        places = torch.tensor([box[:4] for box in stored], dtype=torch.float32).reshape(-1, 4)
        places = BoundingBoxes(places, format="XYWH", canvas_size=(image.height, image.width))
        for operator in self._operators:
            image, places = operator(image, places)
        boxes = [[*place, box[4]] for place, box in zip(places.tolist(), stored, strict=True)]
        return image, moved(boxes, (0, 0, *image.size), image.size, flipped=False)


class Stock:
    def __init__(self, steps: Sequence[Step], task: str, decoding: Decoding = Decoding()) -> None:
        function, self._decoding = own_function(steps), decoding
        self._work = OwnFunction(function, task) if function else _Torchvision(steps, task)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, Any]:
        return self.from_image(Image.open(io.BytesIO(encoded)), target)

    def from_array(self, pixels: Any, target: Any) -> tuple[torch.Tensor, Any]:
        if pixels.shape[2:] == (1,):  # a grey image, which Pillow wants without the axis
            pixels = pixels[..., 0]
        return self.from_image(Image.fromarray(pixels), target)

    def from_image(self, image: Image.Image, target: Any) -> tuple[torch.Tensor, Any]:
        return self._work(as_rgb(image, self._decoding), target)
