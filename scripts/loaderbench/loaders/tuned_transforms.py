"""The tuned work on a sample: decode only the crop, resize in uint8, and never transpose."""

import ctypes
import io
import math
import random
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import interpolate
from torch.utils.data import get_worker_info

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
from loaderbench.loaders.turbo import Box, decode, whole

Stored = tuple[Any, Any, Any]  # id, JPEG, target
_LIBC = ctypes.CDLL(None)
_POPULATE_WRITE = 23


def random_box(width: int, height: int) -> Box:
    """Distributed as torchvision's RandomResizedCrop, which draws through tensors and slowly."""
    for _attempt in range(10):
        area = width * height * random.uniform(*CROP_SCALE)
        ratio = math.exp(random.uniform(*map(math.log, CROP_RATIO)))
        across, down = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if 0 < across <= width and 0 < down <= height:
            return random.randint(0, width - across), random.randint(0, height - down), across, down
    across = min(width, round(height * CROP_RATIO[1]))
    down = min(height, round(width / CROP_RATIO[0]))
    return (width - across) // 2, (height - down) // 2, across, down


def central_box(width: int, height: int) -> Box:
    side = round(min(width, height) * CROP_SIZE / EVAL_SHORT_SIDE)
    return (width - side) // 2, (height - side) // 2, side, side


def transformed(jpeg: Any, transform: str) -> Any:
    """An array of H x W x 3."""
    choose = {"train": random_box, "eval": central_box}.get(transform, whole)
    pixels = decode(jpeg, choose, None if choose is whole else CROP_SIZE)
    if pixels is None:  # Pillow forgives a small flaw, and raises for a file that was cut off
        source = Image.open(io.BytesIO(jpeg)).convert("RGB")
        left, top, width, height = choose(*source.size)
        pixels = np.array(source)[top : top + height, left : left + width]
    # With NumPy's stride for the new axis, torch would leave its fast path.
    image = torch.from_numpy(pixels)[None].permute(0, 3, 1, 2)
    if choose is not whole:
        image = interpolate(image, CROP_SIZE, mode="bilinear", antialias=True)
    if transform in ("train", "augment") and random.random() < 0.5:
        image = image.flip(3)
    pixels = image.numpy()[0].transpose(1, 2, 0)
    if transform == "augment":
        top, left = (random.randint(0, max(0, side - CUTOUT_SIZE)) for side in pixels.shape[:2])
        pixels[top : top + CUTOUT_SIZE, left : left + CUTOUT_SIZE] = 0
    return pixels


def _empty_batch(*shape: int) -> torch.Tensor:
    """In a worker it lies in shared memory, as default_collate's does, which spares a copy."""
    if get_worker_info() is None:
        return torch.empty(shape, dtype=torch.uint8)
    storage = torch.UntypedStorage._new_shared(math.prod(shape))
    # All pages at once, in place of a fault for each. An old kernel refuses, which does no harm.
    _LIBC.madvise(
        ctypes.c_void_p(storage.data_ptr()), ctypes.c_size_t(len(storage)), _POPULATE_WRITE
    )
    return torch.empty(0, dtype=torch.uint8).set_(storage, 0, shape)


class TunedPipeline:
    """Samples stay encoded until `collate`, which decodes each into its place in the batch."""

    def __init__(self, spec: LoadSpec) -> None:
        self._spec = spec

    def from_bytes(self, sample_id: Any, jpeg: Any, target: Any) -> Stored:
        return int(sample_id), jpeg, parse_target(target, self._spec.task)

    def collate(self, items: Sequence[Stored]) -> Batch:
        ids, jpegs, targets = map(list, zip(*items, strict=True))
        decoded = (transformed(jpeg, self._spec.transform) for jpeg in jpegs)
        if self._spec.ragged:
            return Batch(
                ids, [torch.from_numpy(each).permute(2, 0, 1) for each in decoded], targets
            )
        first = next(decoded)
        images = _empty_batch(len(ids), *first.shape)
        for place, pixels in zip(images.numpy(), chain([first], decoded), strict=True):
            place[:] = pixels
        return Batch(ids, images.permute(0, 3, 1, 2), targets)
