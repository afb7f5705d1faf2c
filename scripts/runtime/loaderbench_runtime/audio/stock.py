"""A waveform as most training scripts make it: the whole file is decoded, then cut or padded."""

from importlib import import_module
from typing import Any

import torch
from torch.nn.functional import pad

from loaderbench_runtime.audio.decoders import DECODERS
from loaderbench_runtime.processing import Work


class Stock:
    def __init__(self, work: Work) -> None:
        self._step, (self._decode, libraries) = work.steps[0], DECODERS[work.decoder]
        for library in libraries:
            import_module(library)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, Any]:
        """The target comes with the true length."""
        samples = torch.from_numpy(self._decode(encoded, self._step.rate))[: self._step.length]
        padding = (self._step.length or len(samples)) - len(samples)
        return pad(samples, (0, padding)), (target, len(samples))
