"""Counts what batches hold, for the detectors to judge. It only reads them, and on the CPU."""

import math
from collections import Counter
from typing import Any

import torch

from loaderbench.diagnosis import counts as keys
from loaderbench.diagnosis.inspection.batches import bytes_in, has_images, place_of, walk
from loaderbench.diagnosis.inspection.pictures import count_pictures
from loaderbench.diagnosis.inspection.tokens import TokenCounter
from loaderbench.diagnosis.inspection.values import flat_values

_SCANNED_WHOLE, _SCANNED_PART = 2**18, 2**13  # values of an array
_LARGEST_SIDE = 320  # of images that stand for those of a classifier
_NUMPY_TYPES = ("float64", "float32", "float16", "int64", "int32", "uint8", "bool")


class ContentsCounter:
    def __init__(self, *holders: Any) -> None:
        """`holders` are the dataset and the collate function, where a tokenizer may be."""
        self._tokens = TokenCounter(holders)

    def count(self, batch: Any, labels: bool, pictures: bool) -> Counter[str]:
        """NaN and tokens are always counted. The other two take longer."""
        counts: Counter[str] = Counter()
        arrays, has_rows_of_numbers = {}, False
        counts[keys.BATCHES] = 1
        for path, array in walk(batch):
            values = flat_values(array) if hasattr(type(array), "reshape") else None
            if values is None or not len(values) or not array.ndim:
                continue
            arrays[path] = array
            if values.dtype.kind != "f":
                has_rows_of_numbers |= array.ndim == 2
            elif _has_nan(values, whole=pictures):
                counts[f"{keys.NAN}:{place_of(path)}"] = 1
        if has_rows_of_numbers:
            self._tokens.count(
                _as_tensors({p: a for p, a in arrays.items() if a.ndim == 2}), counts, labels
            )
        if pictures:
            counts.update(_kinds_of(list(arrays.values())))
            count_pictures(
                _as_tensors({p: a[:16] for p, a in arrays.items() if a.ndim > 2}), counts
            )
        return counts


def _kinds_of(arrays: list[Any]) -> dict[str, int]:
    images = [each for each in arrays if each.ndim > 2 and has_images(each)]
    floats = [each for each in images if "float" in str(each.dtype)]
    labels = [each for each in arrays if each.ndim == 1 and "int" in str(each.dtype)]
    is_small = (
        len(images) == 1 and images[0].ndim == 4 and max(images[0].shape[1:]) <= _LARGEST_SIDE
    )
    is_classified = is_small and bool(labels) and all(len(e) == len(images[0]) for e in arrays)
    is_classified &= all(each.ndim == 1 or each is images[0] for each in arrays if is_classified)
    return {
        keys.MEASURED: 1,
        keys.FLOAT_PIXEL_BYTES: bytes_in(floats),
        keys.CLASSIFIED: is_classified,
    }


def _as_tensors(arrays: dict[tuple[Any, ...], Any]) -> dict[tuple[Any, ...], torch.Tensor]:
    found = {}
    for path, array in arrays.items():
        if isinstance(array, torch.Tensor):
            found[path] = array.detach()
        elif array.dtype.isnative and array.dtype.name in _NUMPY_TYPES:
            found[path] = torch.from_numpy(array.copy())
    return found


def _has_nan(values: Any, whole: bool) -> bool:
    if not whole and len(values) > _SCANNED_WHOLE:
        values = values[:: len(values) // _SCANNED_PART | 1]
    return math.isnan(values.max())
