"""Two operations that put the shared tuned decoding into FFCV's pipeline."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from ffcv.fields.decoders import SimpleRGBImageDecoder
from ffcv.pipeline.allocation_query import AllocationQuery
from ffcv.pipeline.operation import Operation

from loaderbench.loaders.contract import CROP_SIZE, LoadSpec
from loaderbench.loaders.tuned_transforms import transformed


class StoredJpegs(SimpleRGBImageDecoder):
    """Views of the mapped file. FFCV takes only this class's kin as an image's first step."""

    def declare_state_and_memory(self, previous_state: Any) -> Any:
        return previous_state, None

    def generate_code(self) -> Any:
        read = self.memory_read

        def views(rows: Any, _memory: Any, metadata: Any, storage: Any) -> Any:
            return [read(metadata[row]["data_ptr"], storage) for row in rows]

        return views


def _use_one_core() -> None:
    """FFCV gives torch a thread per worker, and those would spin beside each of ours."""
    torch.get_num_threads()  # a thread's first call would undo the setting
    torch.set_num_threads(1)


class TunedDecoding(Operation):
    def __init__(self, spec: LoadSpec) -> None:
        super().__init__()
        self._transform = spec.transform
        self._threads = ThreadPoolExecutor(max(1, spec.workers), initializer=_use_one_core)

    def declare_state_and_memory(self, previous_state: Any) -> Any:
        stored = [int(self.metadata[0][side]) for side in ("height", "width")]
        shape = (*([CROP_SIZE] * 2 if self._transform in ("train", "eval") else stored), 3)
        layout = {"shape": shape, "dtype": np.dtype(np.uint8)}
        return replace(previous_state, jit_mode=False, **layout), AllocationQuery(**layout)

    def generate_code(self) -> Any:
        def decode_into(jpeg: Any, place: Any) -> None:
            place[:] = transformed(jpeg, self._transform)

        def decode_batch(jpegs: Any, memory: Any) -> Any:
            return memory[: len(list(self._threads.map(decode_into, jpegs, memory)))]

        return decode_batch
