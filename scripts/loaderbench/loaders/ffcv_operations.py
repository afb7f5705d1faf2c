"""An image's steps in FFCV's own operators, and two that put the tuned decoder in their place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from ffcv import transforms
from ffcv.fields import decoders
from ffcv.pipeline.operation import Operation

from loaderbench.loaders.contract import LoadSpec
from loaderbench.loaders.decoder_pool import DecoderPool
from loaderbench_runtime.images.transforms import (
    CentreCrop,
    Cutout,
    RandomCrop,
    RandomFlip,
    Step,
    no_operator,
    split_crop,
)
from loaderbench_runtime.images.tuned import Tuned


def ffcv_operators(steps: Sequence[Step]) -> Iterator[Any]:
    crop, others = split_crop(steps)
    match crop:
        case RandomCrop():
            yield decoders.RandomResizedCropRGBImageDecoder(
                (crop.size,) * 2, crop.scale, crop.ratio
            )
        case CentreCrop():
            yield decoders.CenterCropRGBImageDecoder((crop.size,) * 2, crop.size / crop.short_side)
        case None:
            yield decoders.SimpleRGBImageDecoder()
    for step in others:
        match step:
            case RandomFlip():
                yield transforms.RandomHorizontalFlip()
            case Cutout():
                yield transforms.Cutout(step.size)
            case _:
                raise no_operator("FFCV's adapter", step)


class StoredJpegs(decoders.SimpleRGBImageDecoder):
    """Gives the JPEGs' offsets and lengths.

    FFCV wants a subclass of its decoder as the first step.
    """

    def declare_state_and_memory(self, previous_state: Any) -> Any:
        return previous_state, None

    def generate_code(self) -> Any:
        read = self.memory_read

        def spans(rows: Any, _memory: Any, metadata: Any, storage: Any) -> Any:
            found = np.empty((len(rows), 2), np.int64)
            for number, row in enumerate(rows):
                offset = metadata[row]["data_ptr"]
                found[number, 0], found[number, 1] = offset, len(read(offset, storage))
            return found

        return spans


class TunedDecoding(Operation):
    def __init__(self, spec: LoadSpec, path: str) -> None:
        super().__init__()
        self._spec, self._path = spec, path

    @property
    def _shape(self) -> tuple[int, ...]:
        stored = [int(self.metadata[0][side]) for side in ("height", "width")]
        crop = split_crop(self._spec.steps)[0]
        return (*([crop.size] * 2 if crop else stored), 3)

    @cached_property
    def _pool(self) -> DecoderPool:
        spec = self._spec
        # As in FFCV's own ring: those in its queue, one being made, and one being used.
        ring = spec.knobs["prefetch"] + 2, spec.batch_size, *self._shape
        return DecoderPool(
            Tuned(spec.steps, "labels", spec.decoding), self._path, ring, max(1, spec.workers)
        )

    def declare_state_and_memory(self, previous_state: Any) -> Any:
        layout = {"shape": self._shape, "dtype": np.dtype(np.uint8)}
        return replace(previous_state, jit_mode=False, **layout), None

    def generate_code(self) -> Any:
        pool = self._pool

        def decode_batch(spans: Any, _memory: Any) -> Any:
            return pool.decode(spans)

        return decode_batch
