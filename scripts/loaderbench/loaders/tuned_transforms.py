"""The tuned work on a batch, shared by every library that hands over its stored bytes."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch

from loaderbench.loaders.contract import Batch, LoadSpec
from loaderbench.loaders.transforms import Pipeline
from loaderbench_runtime.batch_memory import empty_batch
from loaderbench_runtime.batches import parse_target
from loaderbench_runtime.collation import joined
from loaderbench_runtime.speedup.fast_function import tuned_work

Stored = tuple[Any, Any, Any]  # id, encoded bytes, target


class TunedPipeline:
    """Keeps samples encoded until `collate`, which decodes each into its place in the batch."""

    def __init__(self, spec: LoadSpec) -> None:
        self._task, self._form, self._verify = spec.task, spec.batch_form, spec.verify
        self._stock = Pipeline(spec) if spec.runs_function else None  # for its collation
        self._pack_for_gpu, self._padding = spec.pack_for_gpu, spec.processing.padding(spec.steps)
        self._work: Any = None if self._pack_for_gpu else tuned_work(spec.processing, spec.work)

    def from_bytes(self, sample_id: Any, encoded: Any, target: Any) -> Stored:
        self._verify(sample_id, encoded, target)
        return int(sample_id), encoded, parse_target(target, self._task)

    def from_file(self, file: Any, starts: Any, ends: Any) -> Any:
        """A batch's samples straight from a file in memory, if the medium has a way for these."""
        if not self._padding or not hasattr(self._work, "from_file"):
            return None
        if (rows := self._work.from_file(file, starts, ends, self._padding[0])) is None:
            return None
        places, batch = empty_batch(rows.shape, self._padding[1])
        places[:] = rows
        return batch

    def collate(self, items: Sequence[Stored]) -> Batch:
        if self._stock:
            made = [(stored[0], *self._work.from_bytes(*stored[1:])) for stored in items]
            return self._stock.collate(made)
        ids, targets = [sample_id for sample_id, _encoded, _target in items], []
        if self._pack_for_gpu:
            return Batch(ids, *self._pack_for_gpu([stored[1:] for stored in items]))

        def decode(stored: Stored) -> Any:
            pixels, target = self._work.from_bytes(*stored[1:])
            targets.append(target)
            return pixels

        decoded = map(decode, items)
        if self._form != "stacked":
            samples = [torch.from_numpy(each).movedim(-1, 0) for each in decoded]
            return Batch(ids, joined(samples, self._form), targets)
        if self._padding:
            length, dtype = self._padding
            places, batch = empty_batch((len(ids), length), dtype)
            for place, values in zip(places, decoded, strict=True):
                place[: len(values)] = values
                if len(values) < length:
                    place[len(values) :] = 0
            return Batch(ids, batch, targets)
        first = next(decoded)
        # A sample that lies in planes stays so, since interleaving them is slow.
        axis = 0 if np.moveaxis(first, -1, 0).flags.c_contiguous else -1
        places, batch = empty_batch((len(ids), *np.moveaxis(first, -1, axis).shape), first.dtype)
        for place, pixels in zip(places, chain([first], decoded), strict=True):
            place[:] = np.moveaxis(pixels, -1, 0) if axis == 0 else pixels
        return Batch(ids, batch.movedim(-1, 1) if axis else batch, targets)
