"""Numbered batches from workers, of which some are kept. Prints what became of them."""

import json
import os
import random
import sys

import torch
from torch.utils.data import DataLoader

from loaderbench_runtime.batch_memory import empty_batch

BATCHES = 120


def numbered(number):
    array, tensor = empty_batch((1 + number % 3, 1000), "int64")
    was_used = bool(array.any())
    array[:] = number + 1
    return tensor, was_used


def epoch(keeps):
    """Only a view is kept, as of a batch's first sample."""
    loader = DataLoader(range(BATCHES), None, num_workers=2, collate_fn=numbered)
    kept, reused, wrong = {}, 0, 0
    for number, (batch, was_used) in enumerate(loader):
        reused, wrong = reused + was_used, wrong + bool((batch != number + 1).any())
        if keeps():
            kept[number] = batch.numpy()[0, :5]
    wrong += sum(bool((view != number + 1).any()) for number, view in kept.items())
    return {"reused": reused, "wrong": wrong}


def open_files():
    return len(os.listdir("/proc/self/fd"))


torch.multiprocessing.set_sharing_strategy(sys.argv[1])
draws = random.Random(0)
found = {"none": epoch(lambda: False), "some": epoch(lambda: draws.random() < 0.3)}
before = open_files()
found["all"] = epoch(lambda: True)
print(json.dumps(found | {"left_open": open_files() - before}))
