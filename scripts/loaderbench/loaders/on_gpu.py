"""The recipe `gpu` for a library that hands over stored bytes: it reads, and nvJPEG decodes."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import torch

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench_runtime.adapters import saves_state
from loaderbench_runtime.images.batched import Batched


def own_gpu(spec: LoadSpec) -> torch.device | None:
    """The GPU of this rank, or None if it may use none."""
    if not spec.may_use_gpu or not torch.cuda.is_available():
        return None
    number = int(os.environ.get("LOCAL_RANK") or torch.cuda.current_device())
    return torch.device("cuda", number % torch.cuda.device_count())


def required_gpu(spec: LoadSpec) -> torch.device:
    if device := own_gpu(spec):
        return device
    if not spec.may_use_gpu:
        raise Unsupported("it decodes on a GPU, and the consumer has `device: cpu`")
    raise Unsupported("it decodes on an NVIDIA GPU, and this Python's torch sees none")


class OnGpu:
    reader: Any  # the adapter's loader that uses TunedPipeline

    def __init__(self, location: Location, spec: LoadSpec) -> None:
        if spec.runs_function:
            raise Unsupported("the transform takes a PIL image, which is not on the GPU")
        if spec.batch_form != "stacked":
            raise Unsupported("on the GPU, all images must leave in one size; use train or eval")
        self._device, self._work = required_gpu(spec), Batched(spec.steps, spec.task, spec.decoding)
        # A stream of its own, so that it waits for no training step.
        self._stream = torch.cuda.Stream(self._device) if self._device.type == "cuda" else None
        # nvJPEG copies the bytes itself, so pinning them would gain nothing.
        self._loader = self.reader(
            location, replace(spec, pack_for_gpu=self._work.pack, on_cuda=False)
        )
        if saves_state(self._loader):
            self.state_dict = self._loader.state_dict
            self.load_state_dict = self._loader.load_state_dict

    def epoch(self, index: int) -> Iterator[Batch]:
        for ids, undecoded, targets in self._loader.epoch(index):
            with torch.cuda.stream(self._stream):
                images = self._work.finish(undecoded, self._device)
            if self._stream:
                self._stream.synchronize()
                images.record_stream(torch.cuda.current_stream(self._device))
            yield Batch(ids, images, targets)
