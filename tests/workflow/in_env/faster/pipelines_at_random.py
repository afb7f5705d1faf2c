"""Seeded, random pipelines against their originals."""

import random
from functools import partial

import numpy as np
import torch
from comparing import DEVIATION, LEVELS, MEAN, floats, held_against, said_by, seed
from PIL import Image, ImageFilter, ImageOps
from torchvision import datasets, transforms
from torchvision.transforms import v2

from loaderbench_runtime import faster

MODES = transforms.InterpolationMode
PIPELINES = 8


def geometry(library, draws):
    method = draws.choice([MODES.BILINEAR, MODES.BILINEAR, MODES.BICUBIC, MODES.NEAREST])
    size = draws.choice([97, 112, 127])
    flip = library.RandomHorizontalFlip()
    return draws.choice(
        [
            [library.RandomResizedCrop(size, interpolation=method), flip],
            [flip, library.RandomResizedCrop(size, (0.5, 1), interpolation=method)],
            [library.Resize(size + 15, method), library.CenterCrop(size)],
            [flip, library.Resize(2 * size, method), library.RandomCrop(size)],
            [library.Resize((size, size + 9), method), library.RandomVerticalFlip()],
            [library.RandomCrop(size, padding=4, pad_if_needed=True)],
            [library.CenterCrop(200), flip, library.Resize(size, method)],
        ]
    )


def changes(library):
    return [
        library.ColorJitter(0.4, 0.4, 0.4, 0.1),
        library.RandAugment(),
        library.TrivialAugmentWide(interpolation=MODES.BILINEAR, fill=124),
        library.GaussianBlur(9),
        library.RandomAdjustSharpness(1.8),
        library.RandomRotation(20, MODES.BICUBIC, fill=(9, 99, 199)),
        library.RandomGrayscale(0.5),
        library.RandomPosterize(3),
        lambda image: image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2))),
        lambda image: Image.fromarray(np.array(image)[::-1]),
        ImageOps.invert,
    ]


def pipeline(library, draws):
    steps = [*geometry(library, draws), *draws.sample(changes(library), draws.randrange(3))]
    if library is transforms:
        return library.Compose([*steps, *floats(), library.RandomErasing()])
    ending = [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, DEVIATION)]
    if draws.random() < 0.3:  # on tensors, as torchvision advises
        return v2.Compose([v2.ToImage(), *geometry(v2, draws), v2.GaussianBlur(5), *ending])
    return v2.Compose([*steps, v2.ToImage(), *ending])


def hold(folder, transform):
    """A step may enlarge the rounding of the one before, so only `exact` has a bound here."""
    dataset = datasets.ImageFolder(folder / "photos", transform)
    levels, said = said_by(lambda: held_against(dataset, faster(dataset, pixels="exact")))
    assert (max(levels), "decoding" in said) == (0, True), (transform, said)
    for pixels in ("rounded", "close"):
        fast = faster(dataset, pixels=pixels)
        said += said_by(lambda fast=fast: held_against(dataset, fast))[1]
        for number in range(0, len(dataset), 3):
            wanted, got = ((seed(number), each[number][0])[1] for each in (dataset, fast))
            assert (wanted - got).abs().mean() * LEVELS < 1.5, (transform, pixels)
    assert "turned" not in said, (transform, said)


def at_random(library, folder):
    for number in range(PIPELINES):
        hold(folder, pipeline(library, random.Random(f"{library.__name__} {number}")))


case_v1 = partial(at_random, transforms)
case_v2 = partial(at_random, v2)
