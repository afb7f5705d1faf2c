"""Trains ResNet-18 for two epochs, and prints its rate and the share of time outside its steps.

Its arguments are class folders, the batch size, and perhaps the word `faster`.
"""

import json
import os
import sys
import time
from typing import Any

import torch
from torchvision import datasets, models, transforms

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def now() -> Any:
    """On a GPU this is its own clock, which is read without waiting for it."""
    return (
        torch.cuda.current_stream().record_event(torch.cuda.Event(True))
        if DEVICE == "cuda"
        else time.monotonic()
    )


def main(folder: str, batch_size: str, *ways: str) -> None:
    steps = [
        transforms.RandomResizedCrop(224),
        transforms.RandomHorizontalFlip(),
        transforms.ToTensor(),
    ]
    images = datasets.ImageFolder(
        folder, transforms.Compose([*steps, transforms.Normalize([0.45] * 3, [0.225] * 3)])
    )
    options = {"num_workers": len(os.sched_getaffinity(0)), "pin_memory": DEVICE == "cuda"}
    loader = torch.utils.data.DataLoader(images, int(batch_size), shuffle=True, **options)
    if "faster" in ways:
        from loaderbench_runtime import faster

        loader = faster(loader)
    model = models.resnet18(num_classes=len(images.classes)).to(DEVICE)
    optimizer, spans, began = torch.optim.SGD(model.parameters(), 0.01), [], time.monotonic()
    for _epoch in range(2):
        for batch in loader:
            start = now()
            samples, labels = (each.to(DEVICE, non_blocking=True) for each in batch)
            with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
                loss = torch.nn.functional.cross_entropy(model(samples), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            spans.append((start, now()))
    if DEVICE == "cuda":
        torch.cuda.synchronize()
    seconds = time.monotonic() - began
    busy_s = sum(a.elapsed_time(b) / 1000 if DEVICE == "cuda" else b - a for a, b in spans)
    print(json.dumps({"rate": 2 * len(images) / seconds, "idle_share": 1 - busy_s / seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
