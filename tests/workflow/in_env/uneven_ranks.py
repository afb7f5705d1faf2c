"""Evens out seeded, uneven holdings over three ranks, and prints how many cases held."""

import os
import random
import sys

import torch
from torch import distributed

from loaderbench_runtime.batches import Batch
from loaderbench_runtime.training.even_batches import SampleBuffer, even_batches

RANKS, CASES = 3, 150


def batches_of(ids, draws):
    while ids:
        some, ids = ids[: (size := draws.randint(1, 6))], ids[size:]
        yield Batch(some, torch.tensor(some).view(-1, 1), [-each for each in some])


def holds(case, rank):
    draws = random.Random(case)
    count, size, train = draws.randint(RANKS, 40), draws.randint(1, 7), case % 2
    owners = draws.choices(range(RANKS), [draws.random() ** 3 for _ in range(RANKS)], k=count)
    buffer = SampleBuffer(
        batches_of([n for n in range(count) if owners[n] == rank], draws), "stacked"
    )
    shares = [len(range(0 if train else each, count, RANKS)) for each in range(RANKS)]
    got = list(
        even_batches(buffer, shares, rank, size, sum(shares) - count, distributed.group.WORLD)
    )
    ids = [each for batch in got for each in batch.ids]
    assert [len(batch.ids) for batch in got[:-1]] == [size] * (len(got) - 1)
    assert all(b.samples.flatten().tolist() == b.ids == [-each for each in b.targets] for b in got)
    distributed.all_gather_object(everyone := [None] * RANKS, ids)
    return list(map(len, everyone)) == shares and set().union(*everyone) == set(range(count))


if __name__ == "__main__":
    rank = next((each for each in range(1, RANKS) if not os.fork()), 0)
    distributed.init_process_group("gloo", f"file://{sys.argv[1]}", rank=rank, world_size=RANKS)
    held = sum(holds(case, rank) for case in range(CASES))
    print(f"{held} of {CASES}" * (not rank), end="", flush=True)
    os._exit(0)
