"""Counts what batches hold, for model/contents.py to judge. It only reads them, and on the CPU."""

from collections import Counter
from typing import Any

import torch

from loaderbench.model import contents
from loaderbench.worker.inspection.batches import place_of, walk
from loaderbench.worker.inspection.pictures import count_pictures
from loaderbench.worker.inspection.tokens import TokenCounter

_SCANNED_WHOLE, _SCANNED_PART = 2**18, 2**13  # values of an array


class ContentsCounter:
    def __init__(self, *holders: Any) -> None:
        """`holders` are the dataset and the collate function, where a tokenizer may be."""
        self._tokens = TokenCounter(holders)

    def count(self, batch: Any, labels: bool, pictures: bool) -> Counter[str]:
        """NaN and tokens are always counted. The other two take longer."""
        counts, tensors = Counter({contents.BATCHES: 1}), tensors_in(batch)
        for path, tensor in tensors.items():
            if tensor.is_floating_point() and _has_nan(tensor, whole=pictures):
                counts[f"{contents.NAN}:{place_of(path)}"] = 1
        self._tokens.count(tensors, counts, labels)
        if pictures:
            count_pictures(tensors, counts)
        return counts


def tensors_in(batch: Any) -> dict[tuple[Any, ...], torch.Tensor]:
    found = {}
    for path, value in walk(batch):
        if (
            type(value).__name__ == "ndarray"
            and value.dtype.kind in "fiub"
            and value.dtype.isnative
        ):
            value = torch.from_numpy(value.copy()) if value.size <= _SCANNED_WHOLE else None
        if not isinstance(value, torch.Tensor) or not value.is_cpu or value.is_nested:
            continue
        is_usual = value.dtype in _USUAL_TYPES and value.layout == torch.strided
        if is_usual and value.numel():
            found[path] = value.detach() if value.requires_grad else value
    return found


_USUAL_TYPES = {
    *(torch.float64, torch.float32, torch.float16, torch.bfloat16, torch.bool),
    *(torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8),
}


def _has_nan(tensor: torch.Tensor, whole: bool) -> bool:
    if not whole and tensor.numel() > _SCANNED_WHOLE:
        steps = tensor.numel() // _SCANNED_PART | 1
        tensor = tensor.view(-1)[::steps] if tensor.is_contiguous() else tensor[..., 0]
    total = tensor.sum().item()  # which is several times faster than isnan
    return total != total and bool(tensor.isnan().any())
