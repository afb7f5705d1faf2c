"""The recipe `gpu` for a library that hands over stored bytes: it reads, and nvJPEG decodes."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import Any

import torch

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench_runtime.adapters import saves_state


def own_gpu(spec: LoadSpec) -> torch.device | None:
    """The GPU of this rank, or None if it may use none."""
    if not spec.may_use_gpu or not torch.cuda.is_available():
        return None
    number = torch.cuda.current_device()
    if not number and not torch.cuda.memory_reserved(0):  # the program has not chosen one yet
        number = int(os.environ.get("LOCAL_RANK") or 0)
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
        from loaderbench_runtime.images.batched import Batched  # other media need no Pillow

        self._device, self._work = required_gpu(spec), Batched(spec.steps, spec.task, spec.decoding)
        # A stream of its own, so that it waits for no training step.
        self._stream = torch.cuda.Stream(self._device) if self._device.type == "cuda" else None
        # nvJPEG copies the bytes itself, so pinning them would gain nothing.
        self._loader = self.reader(
            location, replace(spec, pack_for_gpu=self._work.pack, on_cuda=False)
        )
        self._ahead: list[Batch] = []  # taken from the reader, and not yet handed on
        self._restored: list[Batch] = []
        if saves_state(self._loader):
            self.state_dict, self.load_state_dict = self._save, self._restore

    def epoch(self, index: int) -> Iterator[Batch]:
        """A thread decodes the next batch during the step, also if the loop waits for its loss."""
        self._ahead, restored, self._restored = [], self._restored, []
        with ThreadPoolExecutor(1) as thread:
            decodings = []
            for batch in chain(restored, self._loader.epoch(index), [None]):
                if batch:
                    self._ahead.append(batch)
                    decodings.append(thread.submit(self._decoded, batch[1]))
                if len(decodings) > bool(batch):
                    (ids, _undecoded, targets), images = (
                        self._ahead.pop(0),
                        decodings.pop(0).result(),
                    )
                    if self._stream:
                        images.record_stream(torch.cuda.current_stream(self._device))
                    yield Batch(ids, images, targets)

    def _decoded(self, undecoded: Any) -> torch.Tensor:
        with torch.cuda.stream(self._stream):
            images = self._work.finish(undecoded, self._device)
        if self._stream:
            self._stream.synchronize()
        return images

    def _save(self) -> dict[str, Any]:
        ahead = [(ids, tuple(undecoded), targets) for ids, undecoded, targets in self._ahead]
        return {"reader": self._loader.state_dict(), "ahead": ahead}

    def _restore(self, state: Any) -> None:
        from loaderbench_runtime.images.batched import Undecoded

        if not isinstance(state, dict) or "ahead" not in state:  # of the release before
            state = {"reader": state, "ahead": []}
        self._loader.load_state_dict(state["reader"])
        self._restored = [
            Batch(ids, Undecoded(*parts), each) for ids, parts, each in state["ahead"]
        ]
