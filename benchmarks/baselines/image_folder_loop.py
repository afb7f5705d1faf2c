"""Prints the warm rate of the loop that PyTorch's tutorials teach. Uses nothing of loaderbench."""

import sys
import time

from torch.utils.data import DataLoader
from torchvision import datasets, transforms

steps = [
    transforms.RandomResizedCrop(224),
    transforms.RandomHorizontalFlip(),
    transforms.PILToTensor(),
]
dataset = datasets.ImageFolder(sys.argv[1], transforms.Compose(steps))
loader = DataLoader(dataset, batch_size=64, shuffle=True, num_workers=2)
for _batch in loader:
    pass
started = time.perf_counter()
samples = sum(len(labels) for _epoch in range(2) for _images, labels in loader)
print(samples / (time.perf_counter() - started))
