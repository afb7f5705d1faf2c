"""Loaders as training scripts build them. Each function takes class folders."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils.data import DataLoader
from torchvision import datasets, io, transforms
from torchvision.transforms import v2

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BATCH_SIZE, WORKERS = 64, 2
CROP = (transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip())


def with_floats(*steps: Any, after: tuple[Any, ...] = ()) -> Any:
    floats = transforms.ToTensor(), transforms.Normalize(MEAN, DEVIATION)
    return transforms.Compose([*steps, *floats, *after])


def loader_of(
    folder: str, transform: Callable[..., Any], shuffle: bool = True, **others: Any
) -> Any:
    dataset = datasets.ImageFolder(folder, transform, **others)
    return DataLoader(dataset, BATCH_SIZE, shuffle, num_workers=WORKERS)


def tutorial(folder: str) -> Any:
    return loader_of(folder, with_floats(*CROP))


def validation(folder: str) -> Any:
    return loader_of(folder, with_floats(transforms.Resize(256), transforms.CenterCrop(224)), False)


def randaugment(folder: str) -> Any:
    erasing = transforms.RandomErasing(0.25)
    return loader_of(folder, with_floats(*CROP, transforms.RandAugment(), after=(erasing,)))


def timm_recipe(folder: str) -> Any:
    from timm.data import create_transform

    recipe = {"auto_augment": "rand-m9-mstd0.5", "interpolation": "bicubic"}
    return loader_of(folder, create_transform(224, is_training=True, **recipe))


def two_views(folder: str) -> Any:
    view = with_floats(
        *CROP,
        transforms.RandomApply([transforms.ColorJitter(0.4, 0.4, 0.4, 0.1)], 0.8),
        transforms.RandomGrayscale(0.2),
        transforms.RandomApply([transforms.GaussianBlur(23)], 0.5),
    )
    return loader_of(folder, lambda image: [view(image), view(image)])


def tutorial_on_tensors(folder: str) -> Any:
    """`tutorial` as torchvision advises: its own decoder, and v2 on uint8 tensors."""
    steps = [v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()]
    steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, DEVIATION)]
    return loader_of(folder, v2.Compose(steps), loader=lambda path: io.decode_image(path, "RGB"))


def tutorial_in_spdl(folder: str) -> Any:
    from spdl.dataloader import get_pytorch_dataloader

    dataset = tutorial(folder).dataset
    return get_pytorch_dataloader(
        dataset,
        batch_size=BATCH_SIZE,
        shuffle=True,
        num_workers=WORKERS,
        multiprocessing_context="fork",
    )
