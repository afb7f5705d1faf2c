"""Reads a stored example. Its target is its length."""

import io
from typing import Any

import numpy as np
import torch

from loaderbench_runtime.text.tuned import HEADER_BYTES


class Stock:
    def from_bytes(self, encoded: bytes, target: Any) -> tuple[torch.Tensor, int]:
        pairs = torch.from_numpy(np.load(io.BytesIO(encoded))).long()
        return pairs.T, len(pairs)


class Tuned:
    """Parsing a NumPy file's header takes longer than copying its ids."""

    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, int]:
        pairs = np.frombuffer(encoded, "<i4", -1, HEADER_BYTES).reshape(-1, 2)
        return pairs.astype(np.int64), len(pairs)
