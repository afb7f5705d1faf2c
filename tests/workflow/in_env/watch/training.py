"""The datasets and the loops from which the watched jobs are made."""

import numpy as np
import torch
from torch import distributed
from torch.utils.data import DataLoader, Dataset, IterableDataset, get_worker_info


def values(number):
    return torch.rand(12, generator=torch.Generator().manual_seed(number))


def noise(_number):
    return torch.rand(())


class Rows(Dataset):
    def __init__(self, count=96, change=lambda _number: 0, first=0):
        self.count, self.change, self.first = count, change, first

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return values(self.first + index) + self.change(index), index % 3


class ByEpoch(Rows):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __getitem__(self, index):
        return values(index) + np.random.default_rng([self.epoch, index]).random(), index % 3


class Stream(IterableDataset):
    def __init__(self, count=96, by_worker=True, by_rank=True, change=lambda _number: 0, copies=1):
        self.count, self.by_worker, self.by_rank = count, by_worker, by_rank
        self.change, self.copies, self.epoch = change, copies, 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        order = np.random.default_rng(self.epoch).permutation(self.count).tolist()
        if self.by_rank and distributed.is_initialized():
            order = order[distributed.get_rank() :: distributed.get_world_size()]
        if self.by_worker and (worker := get_worker_info()):
            order = order[worker.id :: worker.num_workers]
        for number in order:
            yield values(number // self.copies) + self.change(number), number // self.copies


def loader(dataset, workers=0, **options):
    return DataLoader(dataset, num_workers=workers, **{"batch_size": 8} | options)


def held_out(**options):
    return loader(Rows(40, first=1000), **options)


class Model:
    def __init__(self):
        self.weight = torch.nn.Parameter(torch.ones(1))
        self.optimizer = torch.optim.SGD([self.weight], 0.01)

    def step(self, _batch):
        (self.weight**2).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()


@torch.no_grad()
def validate(*loaders):
    for each in loaders:
        for _batch in each:
            pass


def train(batches, *validation, epochs=2, tell=None):
    model = Model()
    for epoch in range(epochs):
        if tell is not None:
            tell.set_epoch(epoch)
        for batch in batches:
            model.step(batch)
        validate(*validation)


def steps(batches, count):
    model = Model()
    for _step, batch in zip(range(count), batches, strict=False):
        model.step(batch)


def token_rows(count=64, end=2):
    draws = np.random.default_rng(0)
    return [[*draws.integers(5, 99, draws.integers(8, 14)).tolist(), end] for _ in range(count)]


def padded(rows, padding=0):
    ids = torch.nn.utils.rnn.pad_sequence([*map(torch.tensor, rows)], True, padding)
    mask = torch.arange(ids.shape[1]) < torch.tensor([*map(len, rows)])[:, None]
    return {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.masked_fill(~mask, -100)}
