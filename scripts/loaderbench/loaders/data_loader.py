"""PyTorch's DataLoader, set up alike for every library that runs under it."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from torch.utils.data import DataLoader, DistributedSampler

from loaderbench.loaders.contract import Batch, LoadSpec
from loaderbench.loaders.resumable import Positions, Resumable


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


def sampler_of(dataset: Any, spec: LoadSpec) -> Any:
    if spec.groups_by_length:
        return Positions(dataset, spec)
    if spec.train:
        return DistributedSampler(dataset, spec.ranks, spec.rank, seed=spec.seed)
    return range(spec.rank, len(dataset), spec.ranks)


class Permuted:
    """A loader over a dataset with random access, in a new order for each epoch."""

    def __init__(self, dataset: Any, spec: LoadSpec, pipeline: Any, kind: Any = DataLoader) -> None:
        self._sampler, self._train = sampler_of(dataset, spec), spec.train
        self._loader = data_loader(dataset, spec, pipeline, kind, sampler=self._sampler)

    def epoch(self, index: int) -> Iterable[Batch]:
        if self._train:
            self._sampler.set_epoch(index)
        return iter(self._loader)


class ResumablyPermuted(Resumable):
    """The same epochs, from a sampler that can start anywhere."""

    def __init__(self, dataset: Any, spec: LoadSpec, pipeline: Any, kind: Any = DataLoader) -> None:
        load = partial(data_loader, dataset, spec, pipeline, kind)
        super().__init__(dataset, spec, lambda positions: load(sampler=positions))
