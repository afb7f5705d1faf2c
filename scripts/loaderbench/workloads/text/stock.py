"""A sequence as most training scripts make it, with np.load."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.functional import pad

from loaderbench.model.decoding import Decoding
from loaderbench.workloads.text.samples import ids_in


class Stock:
    def __init__(
        self, steps: Sequence[Any], task: str, decoder: str, decoding: Decoding = Decoding()
    ) -> None:
        self._length = steps[0].length

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, int]:
        """Its target is its true length."""
        ids = torch.from_numpy(ids_in(encoded))
        return pad(ids, (0, self._length - len(ids))), len(ids)
