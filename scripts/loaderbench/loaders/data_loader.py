"""PyTorch's DataLoader, set up alike for every library that runs under it."""

from collections.abc import Iterable
from typing import Any

import torch
from torch.utils.data import DataLoader, DistributedSampler

from loaderbench.loaders.contract import Batch, LoadSpec


def data_loader(dataset: Any, spec: LoadSpec, pipeline: Any, **options: Any) -> Any:
    """A recipe with the knob `prefetch` also keeps its workers from epoch to epoch."""
    if spec.workers and "prefetch" in spec.knobs:
        options |= {"persistent_workers": True, "prefetch_factor": spec.knobs["prefetch"]}
    return DataLoader(
        dataset,
        batch_size=spec.batch_size,
        num_workers=spec.workers,
        collate_fn=pipeline.collate,
        pin_memory=spec.on_cuda,
        **options,
    )


class Permuted:
    """Epochs of a dataset with random access, each in a new order."""

    def __init__(self, dataset: Any, spec: LoadSpec, pipeline: Any) -> None:
        self._sampler = None
        if spec.ranks > 1:
            self._sampler = DistributedSampler(dataset, spec.ranks, spec.rank, seed=spec.seed)
        self._loader = data_loader(
            dataset,
            spec,
            pipeline,
            sampler=self._sampler,
            shuffle=self._sampler is None,
            generator=torch.Generator().manual_seed(spec.seed + spec.rank),
        )

    def epoch(self, index: int) -> Iterable[Batch]:
        if self._sampler is not None:
            self._sampler.set_epoch(index)
        return iter(self._loader)
