"""Prints how `faster` changes pixels, a classifier's answers, and the loss of a small model."""

import random
import statistics
import sys
from itertools import cycle, islice
from typing import Any

import numpy as np
import pipelines
import timm
import torch
from torch import nn
from torchvision import transforms

from loaderbench_runtime import faster

SEEDS, EPOCHS, SIDE, CLASSES = 4, 6, 96, 10
folder = sys.argv[1]


def seeded(dataset: Any, number: int) -> torch.Tensor:
    random.seed(number)
    torch.manual_seed(number)
    np.random.seed(number)
    sample = dataset[number][0]
    return torch.stack(sample) if isinstance(sample, list) else sample


def print_levels(name: str) -> None:
    fast = faster(dataset := getattr(pipelines, name)(folder).dataset)
    unit = 255 * torch.tensor(pipelines.DEVIATION).view(3, 1, 1)
    levels = [
        ((seeded(dataset, n) - seeded(fast, n)) * unit).abs().mean().item()
        for n in range(len(dataset))
    ]
    print(f"{name}: {statistics.mean(levels):.2f} levels apart, and {max(levels):.2f} at worst")


@torch.no_grad()
def print_agreement() -> None:
    model, loader = (
        timm.create_model("resnet18.a1_in1k", pretrained=True).eval(),
        pipelines.validation(folder),
    )
    wanted, got = (
        torch.cat([model(images) for images, _labels in each]) for each in (loader, faster(loader))
    )
    certainty, answers = wanted.softmax(1).max(1)
    same, sure = got.argmax(1) == answers, certainty > 0.5
    print(
        f"The same answer: {same.sum()} of {len(same)}; if sure, {same[sure].sum()} of {sure.sum()}"
    )


def last_loss(loader: Any, seed: int) -> float:
    torch.manual_seed(seed)
    layers = [
        nn.Conv2d(3, 32, 8, 8),
        nn.BatchNorm2d(32),
        nn.ReLU(),
        nn.Conv2d(32, 64, 3, 2),
        nn.ReLU(),
    ]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, CLASSES)]
    model, losses = nn.Sequential(*layers, *head), []
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for _epoch in range(EPOCHS):
        for images, labels in loader:
            optimiser.zero_grad()
            (loss := nn.functional.cross_entropy(model(images), labels)).backward()
            optimiser.step()
            losses.append(loss.item())
    return statistics.mean(losses[-len(loader) :])


def print_losses() -> None:
    steps = (
        transforms.RandomResizedCrop(SIDE),
        transforms.RandomHorizontalFlip(),
        transforms.RandAugment(),
    )
    loader = pipelines.loader_of(folder, pipelines.with_floats(*steps))
    # A sample of a thousand classes is too thin to learn from, so a few classes come many times.
    few = [each for each in loader.dataset.samples if each[1] < CLASSES]
    loader.dataset.samples = list(islice(cycle(few), 4 * pipelines.BATCH_SIZE))
    for name, each in (("original", loader), ("faster", faster(loader))):
        losses = [last_loss(each, seed) for seed in range(SEEDS)]
        print(f"Last loss, {name}: {statistics.mean(losses):.3f} ± {statistics.stdev(losses):.3f}")


for pipeline in ("tutorial", "validation", "randaugment", "timm_recipe", "two_views"):
    print_levels(pipeline)
print_agreement()
print_losses()
