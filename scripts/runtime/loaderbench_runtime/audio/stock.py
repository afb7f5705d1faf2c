"""A waveform as most training scripts make it: the whole file is decoded, then cut or padded."""

from importlib import import_module
from typing import Any

import torch

from loaderbench_runtime.audio.decoders import DECODERS
from loaderbench_runtime.audio.own_function import transformed
from loaderbench_runtime.processing import Work


class Stock:
    def __init__(self, work: Work) -> None:
        self._steps, (self._decode, libraries) = work.steps, DECODERS[work.decoder]
        for library in libraries:
            import_module(library)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, Any]:
        step = self._steps[0]
        samples = self._decode(encoded, step.rate)[: step.length]
        return transformed(samples, target, self._steps)
