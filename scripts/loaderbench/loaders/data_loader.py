"""PyTorch's DataLoader, set up alike for every library that runs under it."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch.utils.data import DataLoader, DistributedSampler

from loaderbench.loaders.contract import Batch, LoadSpec


def data_loader(
    dataset: Any, spec: LoadSpec, pipeline: Any, kind: Any = DataLoader, **options: Any
) -> Any:
    """A recipe with the knob `prefetch` also keeps its workers from epoch to epoch."""
    if spec.workers and "prefetch" in spec.knobs:
        options |= {"persistent_workers": True, "prefetch_factor": spec.knobs["prefetch"]}
    return kind(
        dataset,
        batch_size=spec.batch_size,
        num_workers=spec.workers,
        collate_fn=pipeline.collate,
        pin_memory=spec.on_cuda,
        **options,
    )


class FromRows:
    """A pipeline for a dataset that gives mappings of id, image and target."""

    def __init__(self, pipeline: Any, decoded: bool = False) -> None:
        self._pipeline = pipeline
        self._prepare = pipeline.from_image if decoded else pipeline.from_bytes

    def collate(self, rows: Sequence[Any]) -> Batch:
        items = [self._prepare(row["id"], row["image"], row["target"]) for row in rows]
        return self._pipeline.collate(items)


class Permuted:
    """Epochs of a dataset with random access, each in a new order."""

    def __init__(self, dataset: Any, spec: LoadSpec, pipeline: Any, kind: Any = DataLoader) -> None:
        self._sampler = None
        if spec.ranks > 1:
            self._sampler = DistributedSampler(dataset, spec.ranks, spec.rank, seed=spec.seed)
        self._loader = data_loader(
            dataset,
            spec,
            pipeline,
            kind,
            sampler=self._sampler,
            shuffle=self._sampler is None,
            generator=torch.Generator().manual_seed(spec.seed + spec.rank),
        )

    def epoch(self, index: int) -> Iterable[Batch]:
        if self._sampler is not None:
            self._sampler.set_epoch(index)
        return iter(self._loader)
