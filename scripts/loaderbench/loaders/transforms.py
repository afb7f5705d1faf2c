"""The stock work on a sample, shared by every library that leaves that work to its user."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.utils.data import default_collate

from loaderbench.loaders.contract import Batch, LoadSpec
from loaderbench_runtime.batches import parse_target
from loaderbench_runtime.collation import joined

Item = tuple[int, torch.Tensor, Any]


class Pipeline:
    def __init__(self, spec: LoadSpec) -> None:
        self._spec, self._form = spec, spec.batch_form
        self._work: Any = spec.processing.stock(spec.work)
        self.takes_pil_images = hasattr(self._work, "from_image")

    def from_bytes(self, sample_id: Any, encoded: bytes, target: Any) -> Item:
        self._spec.verify(sample_id, encoded, target)
        return self._item(sample_id, self._work.from_bytes, encoded, target)

    def from_array(self, sample_id: Any, pixels: Any, target: Any) -> Item:
        return self._item(sample_id, self._work.from_array, pixels, target)

    def from_image(self, sample_id: Any, image: Any, target: Any) -> Item:
        return self._item(sample_id, self._work.from_image, image, target)

    def _item(self, sample_id: Any, work: Any, stored: Any, target: Any) -> Item:
        tensor, target = work(stored, parse_target(target, self._spec.task))
        return int(sample_id), tensor, target

    def collate(self, items: Sequence[Item]) -> Batch:
        ids, samples, targets = map(list, zip(*items, strict=True))
        are_labels = all(isinstance(each, int) for each in targets)
        return Batch(
            default_collate(ids),
            joined(samples, self._form),
            default_collate(targets) if are_labels else targets,
        )
