"""The stock work on a sample, shared by every library that leaves that work to its user."""

import multiprocessing
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.data import default_collate

from loaderbench.loaders.contract import Batch, LoadSpec, parse_target
from loaderbench.model.media import workload_part
from loaderbench.workloads.contract import BatchForm
from loaderbench.workloads.images.stock import cut_out

__all__ = ["Item", "Pipeline", "cut_out", "joined"]

Item = tuple[int, torch.Tensor, Any]


class Pipeline:
    def __init__(self, spec: LoadSpec) -> None:
        self._spec, self._form = spec, spec.batch_form
        self._work = workload_part(spec.medium, "stock").Stock(*spec.work)
        self.takes_pil_images = hasattr(self._work, "from_image")

    def from_bytes(self, sample_id: Any, jpeg: bytes, target: Any) -> Item:
        return self._item(sample_id, self._work.from_bytes, jpeg, target)

    def from_array(self, sample_id: Any, pixels: Any, target: Any) -> Item:
        return self._item(sample_id, self._work.from_array, pixels, target)

    def from_image(self, sample_id: Any, image: Any, target: Any) -> Item:
        return self._item(sample_id, self._work.from_image, image, target)

    def _item(self, sample_id: Any, work: Any, stored: Any, target: Any) -> Item:
        tensor, target = work(stored, parse_target(target, self._spec.task))
        return int(sample_id), tensor, target

    def collate(self, items: Sequence[Item]) -> Batch:
        ids, images, targets = map(list, zip(*items, strict=True))
        are_labels = all(isinstance(each, int) for each in targets)
        return Batch(
            default_collate(ids),
            joined(images, self._form),
            default_collate(targets) if are_labels else targets,
        )


def _in_one_storage(samples: list[torch.Tensor]) -> list[torch.Tensor]:
    """Each storage that leaves a worker holds a file descriptor, and 1,024 are soon used up."""
    if len({each.dtype for each in samples}) > 1:
        return samples
    sizes = [each.numel() for each in samples]
    storage = torch.UntypedStorage._new_shared(max(1, sum(sizes)) * samples[0].element_size())
    parts = samples[0].new_empty(0).set_(storage, 0, (sum(sizes),)).split(sizes)
    return [
        part.as_strided(each.shape, torch.empty_like(each, device="meta").stride()).copy_(each)
        for part, each in zip(parts, samples, strict=True)
    ]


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
