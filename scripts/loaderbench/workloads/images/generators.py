"""Synthetic datasets. An image depends on the seed and its number alone."""

import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from loaderbench.workloads.contract import UNLABELLED
from loaderbench.workloads.images.markers import marker

Random = np.random.Generator

# ImageNet's commonest sizes with their shares; the rest are drawn freely.
_IMAGENET_SIZES = {(500, 375): 0.27, (500, 333): 0.17, (375, 500): 0.06, (333, 500): 0.05}
# Fitted to real ImageNet files by benchmarks/stand_in.py, for bytes and for decode time.
IMAGENET_GRAIN = 8.3
_WORDS = ("a", "the", "red", "old", "dog", "house", "tree", "near", "photo of", "city", "river")


def task_of(generator: str) -> str:
    return "captions" if generator == "laion-like" else "labels"


def target_of(generator: str, seed: int, number: int) -> str:
    if task_of(generator) == "captions":
        rng = np.random.default_rng([seed, number])
        return " ".join(rng.choice(_WORDS, rng.integers(4, 20)))
    classes = {"random": 20, "images-markers": 4, "imagenet-like": 1000}.get(generator)
    return str(number % classes) if classes else UNLABELLED


def generate(generator: str, seed: int, number: int) -> bytes:
    if generator == "images-markers":
        return marker(number)
    return _GENERATORS[generator](np.random.default_rng([seed, number]))


def _noise(rng: Random) -> bytes:
    return _jpeg(Image.fromarray(rng.integers(0, 256, (250, 250, 3), np.uint8)))


def _imagenet_like(rng: Random) -> bytes:
    sizes, shares = list(_IMAGENET_SIZES), list(_IMAGENET_SIZES.values())
    choice = rng.choice(len(sizes) + 1, p=[*shares, 1 - sum(shares)])
    if choice < len(sizes):
        size = sizes[choice]
    else:
        side, shape = rng.lognormal(np.log(410), 0.3), rng.lognormal(0.05, 0.14)
        size = round(side * shape), round(side / shape)
    image = _texture(rng, size, IMAGENET_GRAIN * rng.lognormal(0, 0.45))
    if rng.random() < 0.023:
        image = image.convert("L")
    quality = 96 if rng.random() < 0.67 else int(rng.integers(75, 96))
    return _jpeg(image, quality=quality, subsampling=0 if rng.random() < 0.76 else 2)


def _ffhq_like(rng: Random) -> bytes:
    """A face-sized texture, encoded as FFHQ's PNGs are when they are re-encoded."""
    return _jpeg(_texture(rng, (1024, 1024), 4), quality=95, subsampling=0)


def _laion_like(rng: Random) -> bytes:
    """A texture in img2dataset's default size and quality."""
    return _jpeg(_texture(rng, (256, 256), 6), quality=95)


def _texture(rng: Random, size: tuple[int, int], grain: float) -> Image.Image:
    """Draws smooth colour under patchy grain. Like a photo, it has busy blocks and calm ones."""

    def field(cell: int, channels: int) -> NDArray[np.floating]:
        shape = size[1] // cell + 2, size[0] // cell + 2, channels
        coarse = Image.fromarray(rng.integers(0, 256, shape, np.uint8).squeeze())
        return (
            np.atleast_3d(np.asarray(coarse.resize(size, Image.Resampling.BILINEAR), np.float32))
            / 255
        )

    detail = rng.standard_normal((size[1], size[0], 1), np.float32) + 6 * (field(3, 1) - 0.5)
    pixels = (
        30 + 195 * field(96, 3) + 3 * grain * field(48, 1) ** 2 * (detail + 2 * (field(4, 3) - 0.5))
    )
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _jpeg(image: Image.Image, **options: int) -> bytes:
    output = io.BytesIO()
    image.save(output, "JPEG", **options)
    return output.getvalue()


_GENERATORS: dict[str, Callable[[Random], bytes]] = {
    "random": _noise,
    "imagenet-like": _imagenet_like,
    "ffhq-like": _ffhq_like,
    "laion-like": _laion_like,
}
