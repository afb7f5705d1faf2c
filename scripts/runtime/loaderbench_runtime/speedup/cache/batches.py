"""Joins results that were remembered one by one."""

from typing import Any

import numpy as np
import torch


def stacked(parts: list[Any]) -> Any:
    """Equal arrays or tensors along a new first axis, each laid out in memory as it was."""
    first = parts[0]
    shape = (len(parts), *first.shape)
    if torch.is_tensor(first):
        strides = first.numel(), *first.stride()
        whole: Any = torch.empty_strided(shape, strides, dtype=first.dtype, device="cpu")
    else:
        memory = np.empty(len(parts) * first.nbytes, np.uint8)
        whole = np.ndarray(shape, first.dtype, memory, 0, (first.nbytes, *first.strides))
    for number, part in enumerate(parts):
        whole[number] = part
    return whole
