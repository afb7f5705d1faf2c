"""The steps that can be done to an image, and the transforms that are made of them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from loaderbench_runtime.errors import Unsupported
from loaderbench_runtime.processing import Function

CROP_SIZE = 224
CROP_SCALE = (0.08, 1.0)
CROP_RATIO = (3 / 4, 4 / 3)
EVAL_SHORT_SIDE = 256
CUTOUT_SIZE = 8
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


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
    """A flip from left to right, half of the time."""


@dataclass(frozen=True)
class Cutout:
    """A black square at a random place."""

    size: int = CUTOUT_SIZE


@dataclass(frozen=True)
class Resize:
    """The whole image, with its shape kept, as large as both limits allow."""

    short_side: int = 800
    long_side: int = 1333


@dataclass(frozen=True)
class Pad:
    """Black padding below and to the right, up to the largest height and width in the batch."""


@dataclass(frozen=True)
class RandAugment:
    """Two random changes of colour or geometry, as torchvision's RandAugment makes them."""


@dataclass(frozen=True)
class Normalise:
    """To floats, with ImageNet's mean and deviation taken out."""


Size = tuple[int, int]  # width, height
Box = tuple[int, int, int, int]  # left, top, width, height
Crop = RandomCrop | CentreCrop
Step = Crop | RandomFlip | Cutout | Resize | Pad | RandAugment | Normalise | Function

TRANSFORMS: dict[str, tuple[Step, ...]] = {
    "decode": (),
    "augment": (RandomFlip(), Cutout()),
    "train": (RandomCrop(), RandomFlip()),
    "randaugment": (RandomCrop(), RandomFlip(), RandAugment(), Normalise()),
    "eval": (CentreCrop(),),
    "detect": (Resize(), RandomFlip(), Pad()),
}


def centred(size: int) -> CentreCrop:
    return CentreCrop(size, round(size * EVAL_SHORT_SIDE / CROP_SIZE))


def without_randomness(steps: Sequence[Step]) -> tuple[Step, ...]:
    """What validation does in their place."""
    kept = (step for step in steps if not isinstance(step, RandomFlip | Cutout | RandAugment))
    return tuple(centred(step.size) if isinstance(step, RandomCrop) else step for step in kept)


def split_crop(steps: Sequence[Step]) -> tuple[Crop | None, Sequence[Step]]:
    """A crop comes first if there is one, so that a decoder can leave the rest undecoded."""
    return (steps[0], steps[1:]) if steps and isinstance(steps[0], Crop) else (None, steps)


def needs_pillow(steps: Sequence[Step]) -> bool:
    """Whether the steps are Python that takes Pillow's images, so that no library has operators."""
    return any(isinstance(step, Function | RandAugment | Normalise) for step in steps)


def is_random(steps: Sequence[Step]) -> bool:
    return tuple(steps) != without_randomness(steps)


def is_geometric(steps: Sequence[Step]) -> bool:
    return not all(isinstance(step, Cutout | Pad) for step in steps)


def resizes(steps: Sequence[Step]) -> bool:
    return any(isinstance(step, Crop | Resize) for step in steps)


def size_after(size: Size, steps: Sequence[Step]) -> Size:
    """An image's size after the steps, without any padding."""
    first = steps[0] if steps else None
    if not isinstance(first, Resize):
        return (first.size, first.size) if isinstance(first, Crop) else size
    short, long = first.short_side, int(first.short_side * max(size) / min(size))
    if long > first.long_side:  # rounded as torchvision does
        short, long = max(1, int(first.long_side * short / long)), first.long_side
    return (short, long) if size[0] <= size[1] else (long, short)


def random_box(
    width: int, height: int, crop: RandomCrop = RandomCrop(), draws: Any = random
) -> Box:
    """Draws a box as torchvision's RandomResizedCrop does, but without its slow tensors."""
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


def central_window(width: int, height: int, crop: CentreCrop) -> tuple[Size, Box]:
    """The size that the whole image is resized to, and the crop of that, as in torchvision."""
    long = int(crop.short_side * max(width, height) / min(width, height))
    size = (crop.short_side, long) if width <= height else (long, crop.short_side)
    left, top = (round((side - crop.size) / 2) for side in size)
    return size, (left, top, crop.size, crop.size)


def shown_box(width: int, height: int, steps: Sequence[Step], draws: Any = random) -> Box:
    """The part of an image that one draw of the steps shows."""
    crop = split_crop(steps)[0]
    if isinstance(crop, RandomCrop):
        return random_box(width, height, crop, draws)
    return central_box(width, height, crop) if crop else (0, 0, width, height)


def no_operator(library: str, step: object) -> Unsupported:
    return Unsupported(f"{library} has no operator for the step {type(step).__name__} there")
