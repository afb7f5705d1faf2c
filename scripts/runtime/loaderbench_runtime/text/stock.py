"""A sequence as most training scripts make it, with np.load."""

from typing import Any

import torch
from torch.nn.functional import pad

from loaderbench_runtime.processing import Work
from loaderbench_runtime.text.ids import ids_in


class Stock:
    def __init__(self, work: Work) -> None:
        self._length = work.steps[0].length

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, int]:
        """The padded sequence, with its true length as the target."""
        ids = torch.from_numpy(ids_in(encoded))
        return pad(ids, (0, self._length - len(ids))), len(ids)
