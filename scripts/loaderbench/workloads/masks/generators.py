"""Synthetic images with masks. A pair depends on the seed and its number alone."""

import io

import numpy as np
from PIL import Image

from loaderbench.workloads.images import generators as images
from loaderbench_runtime.masks.pairs import Pair

CLASSES = 21  # as in Pascal VOC


def task_of(generator: str) -> str:
    return "masks"


def target_of(generator: str, seed: int, number: int) -> str:
    return f"{number:08}.png"


def generate(generator: str, seed: int, number: int) -> bytes:
    """Makes a texture as `imagenet-like` does, with a mask of a few smooth regions."""
    image, rng = (
        images.generate("imagenet-like", seed, number),
        np.random.default_rng([seed, number]),
    )
    coarse = Image.fromarray(rng.integers(0, 256, (4, 5), np.uint8))
    heights = np.asarray(
        coarse.resize(Image.open(io.BytesIO(image)).size, Image.Resampling.BICUBIC)
    )
    classes = rng.integers(0, CLASSES, 4, np.uint8)[heights // 64]
    Image.fromarray(classes).save(mask := io.BytesIO(), "PNG")
    return Pair(image, mask.getvalue()).packed()
