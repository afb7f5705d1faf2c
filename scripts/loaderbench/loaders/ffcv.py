"""FFCV's compiled pipeline, with its own decoders and augmentations."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import ffcv
import numpy as np
from ffcv import transforms
from ffcv.fields import JSONField, RGBImageField
from ffcv.loader import OrderOption
from ffcv.reader import Reader

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench.loaders.ffcv_operations import StoredJpegs, TunedDecoding, ffcv_operators
from loaderbench.loaders.own_operators import refuse_what_needs_python
from loaderbench_runtime.batches import parse_target


def _file(location: Location) -> str:
    return f"{location.url}/data.beton"


def _selected(path: str, spec: LoadSpec) -> list[int] | None:
    """The indices that pass the filter, read from metadata: `Loader.filter` would compile a
    pipeline.
    """
    if spec.classes is None:
        return None
    targets = Reader(path, {"image": RGBImageField}).metadata["f2"]
    if spec.task != "labels":
        file = np.memmap(path, mode="r")
        targets = [JSONField.unpack(file[start : start + size]) for start, size in targets]
    return [row for row, target in enumerate(targets) if spec.selects(target)]


class _Beton:
    def __init__(
        self, location: Location, spec: LoadSpec, steps: Iterable[Any], **options: Any
    ) -> None:
        refuse_what_needs_python("FFCV", spec)
        if spec.ragged:
            raise Unsupported("FFCV's batches are fixed buffers: all images must leave in one size")
        if spec.workers > len(os.sched_getaffinity(0)):
            raise Unsupported("FFCV cannot run more threads than the machine has cores")
        self._task = spec.task
        to_tensor = [transforms.ToTensor(), transforms.ToTorchImage()]
        path = _file(location)
        rows = _selected(path, spec)
        if not spec.train:  # it would pad the ranks' shares
            rows = list(rows or range(spec.samples))[spec.rank :: spec.ranks]
        self._loader = ffcv.Loader(
            path,
            indices=rows,
            distributed=spec.train and spec.ranks > 1,
            batch_size=spec.batch_size,
            num_workers=max(1, spec.workers),  # to FFCV, 0 means every core
            order=OrderOption.RANDOM if spec.train else OrderOption.SEQUENTIAL,
            seed=spec.seed,
            drop_last=False,
            pipelines={"image": [*steps, *to_tensor]},
            custom_fields={"image": RGBImageField},
            **options,
        )

    def epoch(self, index: int) -> Iterator[Batch]:
        self._loader.next_epoch = index
        batches = iter(self._loader)
        try:
            for ids, images, stored in batches:
                yield Batch(ids.reshape(-1), images, self._targets(stored, len(ids)))
        except GeneratorExit:
            # After a cut-off, its thread would work on beside the next epoch's. `close` lets it
            # fill its queue and wait half a second, so take its remaining work away instead.
            batches.iter_ixes = iter(())
            for _made_already in batches:
                pass
            raise

    def _targets(self, stored: Any, count: int) -> Any:
        if self._task == "labels":
            return stored.reshape(-1)
        # The text buffer keeps its full height in a short last batch.
        return [parse_target(text, self._task) for text in JSONField.unpack(stored[:count])]


class Loader(_Beton):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec, ffcv_operators(spec.steps))


class TunedLoader(_Beton):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        refuse_what_needs_python("FFCV", spec)  # before the tuned decoder gives a lesser reason
        steps = [StoredJpegs(), TunedDecoding(spec, _file(location))]
        super().__init__(location, spec, steps, batches_ahead=spec.knobs["prefetch"])
