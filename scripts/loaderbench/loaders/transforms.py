"""The stock work on a sample, shared by every library that leaves that work to its user."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.data import default_collate

from loaderbench.loaders.contract import Batch, LoadSpec, parse_target
from loaderbench.model.media import workload_part
from loaderbench.workloads.images.stock import cut_out

__all__ = ["Item", "Pipeline", "cut_out"]

Item = tuple[int, torch.Tensor, Any]


class Pipeline:
    def __init__(self, spec: LoadSpec) -> None:
        self._spec = spec
        self._work = workload_part(spec.medium, "stock").Stock(spec.steps)

    def from_bytes(self, sample_id: Any, jpeg: bytes, target: Any) -> Item:
        return self._item(sample_id, self._work.from_bytes(jpeg), target)

    def from_array(self, sample_id: Any, pixels: Any, target: Any) -> Item:
        return self._item(sample_id, self._work.from_array(pixels), target)

    def from_image(self, sample_id: Any, image: Any, target: Any) -> Item:
        return self._item(sample_id, self._work.from_image(image), target)

    def _item(self, sample_id: Any, tensor: torch.Tensor, target: Any) -> Item:
        return int(sample_id), tensor, parse_target(target, self._spec.task)

    def collate(self, items: Sequence[Item]) -> Batch:
        ids, images, targets = map(list, zip(*items, strict=True))
        return Batch(
            default_collate(ids),
            images if self._spec.ragged else default_collate(images),
            default_collate(targets) if self._spec.task == "labels" else targets,
        )
