"""A waveform as most training scripts make it: the whole file is decoded, then cut or padded."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import torch
from torch.nn.functional import pad

from loaderbench.model.decoding import Decoding
from loaderbench.workloads.audio.decoders import DECODERS


class Stock:
    def __init__(
        self, steps: Sequence[Any], task: str, decoder: str, decoding: Decoding = Decoding()
    ) -> None:
        self._step, (self._decode, libraries) = steps[0], DECODERS[decoder]
        for library in libraries:
            import_module(library)

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, Any]:
        """The target comes with the true length."""
        samples = torch.from_numpy(self._decode(encoded, self._step.rate))[: self._step.length]
        padding = (self._step.length or len(samples)) - len(samples)
        return pad(samples, (0, padding)), (target, len(samples))
