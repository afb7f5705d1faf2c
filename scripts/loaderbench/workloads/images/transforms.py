"""The steps that can be done to an image, and the transforms that are made of them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from loaderbench.workloads.contract import Unsupported

CROP_SIZE = 224
CROP_SCALE = (0.08, 1.0)
CROP_RATIO = (3 / 4, 4 / 3)
EVAL_SHORT_SIDE = 256
CUTOUT_SIZE = 8


@dataclass(frozen=True)
class RandomCrop:
    """A box with a share of the area within `scale`, resized to a square."""

    size: int = CROP_SIZE
    scale: tuple[float, float] = CROP_SCALE
    ratio: tuple[float, float] = CROP_RATIO


@dataclass(frozen=True)
class CentreCrop:
    """The central square, once the short side has been resized."""

    size: int = CROP_SIZE
    short_side: int = EVAL_SHORT_SIDE


@dataclass(frozen=True)
class RandomFlip:
    """From left to right, half of the time."""


@dataclass(frozen=True)
class Cutout:
    """A black square at a random place."""

    size: int = CUTOUT_SIZE


Box = tuple[int, int, int, int]  # left, top, width, height
Crop = RandomCrop | CentreCrop
Step = Crop | RandomFlip | Cutout

TRANSFORMS: dict[str, tuple[Step, ...]] = {
    "decode": (),
    "augment": (RandomFlip(), Cutout()),
    "train": (RandomCrop(), RandomFlip()),
    "eval": (CentreCrop(),),
}


def split_crop(steps: Sequence[Step]) -> tuple[Crop | None, Sequence[Step]]:
    """A crop comes first if there is one, so that a decoder can leave the rest undecoded."""
    return (steps[0], steps[1:]) if steps and isinstance(steps[0], Crop) else (None, steps)


def keeps_size(steps: Sequence[Step]) -> bool:
    return split_crop(steps)[0] is None


def is_random(steps: Sequence[Step]) -> bool:
    return not all(isinstance(step, CentreCrop) for step in steps)


def random_box(
    width: int, height: int, crop: RandomCrop = RandomCrop(), draws: Any = random
) -> Box:
    """Distributed as torchvision's RandomResizedCrop, which draws through tensors and slowly."""
    for _attempt in range(10):
        area = width * height * draws.uniform(*crop.scale)
        ratio = math.exp(draws.uniform(*map(math.log, crop.ratio)))
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < across <= width and 0 < down <= height:
            return draws.randint(0, width - across), draws.randint(0, height - down), across, down
    across = min(width, round(height * crop.ratio[1]))
    down = min(height, round(width / crop.ratio[0]))
    return (width - across) // 2, (height - down) // 2, across, down


def central_box(width: int, height: int, crop: CentreCrop = CentreCrop()) -> Box:
    side = round(min(width, height) * crop.size / crop.short_side)
    return (width - side) // 2, (height - side) // 2, side, side


def no_operator(library: str, step: object) -> Unsupported:
    return Unsupported(f"{library} has no operator for the step {type(step).__name__} there")
