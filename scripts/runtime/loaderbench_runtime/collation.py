"""Joins the samples of a batch."""

import multiprocessing
from typing import Any

import torch
from torch.utils.data import default_collate

from loaderbench_runtime.batches import BatchForm


def joined(samples: list[torch.Tensor], form: BatchForm) -> Any:
    if form == "list":
        return _in_one_storage(samples) if multiprocessing.current_process().daemon else samples
    if form == "stacked":
        return default_collate(samples)
    largest = map(max, zip(*(each.shape for each in samples), strict=True))
    batch = samples[0].new_zeros((len(samples), *largest))
    for place, sample in zip(batch, samples, strict=True):
        place[tuple(map(slice, sample.shape))] = sample
    return batch


def _in_one_storage(samples: list[torch.Tensor]) -> list[torch.Tensor]:
    """Copies tensors into one storage, since each that leaves a worker takes a file descriptor."""
    if len({each.dtype for each in samples}) > 1:
        return samples
    sizes = [each.numel() for each in samples]
    storage = torch.UntypedStorage._new_shared(max(1, sum(sizes)) * samples[0].element_size())
    parts = samples[0].new_empty(0).set_(storage, 0, (sum(sizes),)).split(sizes)
    return [
        part.as_strided(each.shape, torch.empty_like(each, device="meta").stride()).copy_(each)
        for part, each in zip(parts, samples, strict=True)
    ]


def pinned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: pinned(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(pinned, value))
    return value.pin_memory() if torch.is_tensor(value) and value.is_cpu else value
