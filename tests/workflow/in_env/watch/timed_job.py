"""A job that times its own waits, and prints that with its losses. Its options make it slow."""

import argparse
import json
import signal
import sys
import time

import torch
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms
from torchvision.datasets import ImageFolder

parser = argparse.ArgumentParser()
for option, default in {
    "sample-s": 0.0,
    "step-s": 0.02,
    "workers": 0,
    "epochs": 2,
    "exit": 0,
}.items():
    parser.add_argument(f"--{option}", type=type(default), default=default)
parser.add_argument("--photos")
parser.add_argument("--start")
parser.add_argument("--count-signals", action="store_true")
asked = parser.parse_args()


class Slow(Dataset):
    def __len__(self):
        return 128

    def __getitem__(self, index):
        time.sleep(asked.sample_s)  # the slow line
        return torch.rand(3, 4, 4) + index, 0


def count_signals():
    received = []
    signal.signal(signal.SIGINT, lambda *_arguments: received.append(1))
    print("ready", flush=True)
    while not received:
        time.sleep(0.05)
    time.sleep(1)  # for a second one, if any comes
    sys.exit(40 + len(received))


def main():
    torch.manual_seed(0)
    dataset = Slow()
    if asked.photos:
        crop = transforms.Compose([transforms.RandomResizedCrop(128), transforms.ToTensor()])
        dataset = ImageFolder(asked.photos, crop)
    batches = DataLoader(
        dataset, 4, True, num_workers=asked.workers, multiprocessing_context=asked.start
    )
    model = torch.nn.Sequential(
        torch.nn.Dropout(), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Conv2d(3, 1, 1)
    )
    optimizer, losses, waited_s = torch.optim.SGD(model.parameters(), 1e-5), [], 0
    began = time.monotonic()
    for _epoch in range(asked.epochs):
        since = time.monotonic()
        for images, _labels in batches:
            waited_s += time.monotonic() - since
            (loss := model(images).square().mean()).backward()
            optimizer.step()
            losses.append(loss.item())
            time.sleep(asked.step_s)
            since = time.monotonic()
        waited_s += time.monotonic() - since
    own = getattr(sys, "own_sitecustomize", False)
    print(
        json.dumps(
            {"wait_share": waited_s / (time.monotonic() - began), "losses": losses, "own": own}
        )
    )
    if asked.count_signals:
        count_signals()
    sys.exit(asked.exit)


if __name__ == "__main__":
    main()
