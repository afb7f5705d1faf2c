"""The tuned work on a batch, shared by every library that hands over its stored bytes."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch

from loaderbench.loaders.batch_memory import empty_batch
from loaderbench.loaders.contract import Batch, LoadSpec, parse_target, remark
from loaderbench.loaders.transforms import Pipeline, joined
from loaderbench.model.decoding import Decoding
from loaderbench.model.media import workload_part
from loaderbench.workloads.images.batched import Batched
from loaderbench.workloads.images.transforms import TRANSFORMS, central_box, random_box
from loaderbench.workloads.images.tuned import Tuned

__all__ = ["Stored", "TunedPipeline", "central_box", "random_box", "transformed"]

Stored = tuple[Any, Any, Any]  # id, encoded bytes, target


def transformed(jpeg: Any, transform: str) -> Any:
    """An array of H x W x 3."""
    return Tuned(TRANSFORMS[transform], "labels", "", Decoding(rotates=True)).from_bytes(jpeg)[0]


class TunedPipeline:
    """Samples stay encoded until `collate`, which decodes each into its place in the batch."""

    def __init__(self, spec: LoadSpec) -> None:
        self._task, self._form = spec.task, spec.batch_form
        self._stock = Pipeline(spec) if spec.runs_own_function else None
        self._for_gpu = (
            Batched(spec.steps, spec.task, spec.decoding) if spec.keeps_encoded else None
        )
        if self._stock:
            remark("Pillow decoded, since your transform takes a whole PIL image")
        elif not self._for_gpu:
            self._work = workload_part(spec.medium, "tuned").Tuned(*spec.work)

    def from_bytes(self, sample_id: Any, jpeg: Any, target: Any) -> Stored:
        return int(sample_id), jpeg, target if self._stock else parse_target(target, self._task)

    def collate(self, items: Sequence[Stored]) -> Batch:
        if self._stock:
            return self._stock.collate([self._stock.from_bytes(*each) for each in items])
        ids, targets = [sample_id for sample_id, _jpeg, _target in items], []
        if self._for_gpu:
            return Batch(ids, *self._for_gpu.pack([stored[1:] for stored in items]))

        def decode(stored: Stored) -> Any:
            pixels, target = self._work.from_bytes(*stored[1:])
            targets.append(target)
            return pixels

        decoded = map(decode, items)
        if self._form != "stacked":
            images = [torch.from_numpy(each).movedim(-1, 0) for each in decoded]
            return Batch(ids, joined(images, self._form), targets)
        if padded := getattr(self._work, "padded", None):
            places, samples = empty_batch((len(ids), padded.length), padded.dtype)
            for place, values in zip(places, decoded, strict=True):
                place[: len(values)] = values
                if len(values) < padded.length:
                    place[len(values) :] = 0
            return Batch(ids, samples, targets)
        first = next(decoded)
        places, samples = empty_batch((len(ids), *first.shape), first.dtype)
        for place, pixels in zip(places, chain([first], decoded), strict=True):
            place[:] = pixels
        return Batch(ids, samples.movedim(-1, 1), targets)
