"""Counts what batches hold, for the detectors to judge. It only reads them, and on the CPU."""

import math
import re
from collections import Counter
from typing import Any

import numpy as np
import torch

from loaderbench.diagnosis import counts as keys
from loaderbench.diagnosis.inspection.batches import bytes_in, has_images, place_of, walk
from loaderbench.diagnosis.inspection.pictures import count_pictures
from loaderbench.diagnosis.inspection.tokens import TokenCounter
from loaderbench.diagnosis.inspection.values import array_of, flat_values

_SCANNED_WHOLE, _SCANNED_PART = 2**18, 2**13  # values of an array
_LABELS, _SHORTEST_WAVEFORM = re.compile("labels?|targets?|cls|class(_id)?|y"), 4000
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
            if _is_a_mask(path, array, arrays):
                counts[f"{keys.MASKS}:{place_of(path)}"] = len(array)
                counts[f"{keys.EMPTY_MASKS}:{place_of(path)}"] = len(array) * (not values.any())
            if values.dtype.kind != "f":
                has_rows_of_numbers |= array.ndim == 2
            elif _has_nan(values, whole=pictures):
                counts[f"{keys.NAN}:{place_of(path)}"] = 1
        if has_rows_of_numbers:
            self._tokens.count(
                _as_tensors({p: a for p, a in arrays.items() if a.ndim == 2}), counts, labels
            )
        if pictures:
            counts.update(_kinds_of(list(arrays.values())) | _padding_of_audio(arrays))
            count_pictures(
                _as_tensors({p: a[:16] for p, a in arrays.items() if a.ndim > 2}), counts
            )
        return counts


def labels_in(batch: Any) -> list[int]:
    """The classes of a batch's samples, if it has one for each."""
    found = [(path, e) for path, e in walk(batch) if hasattr(type(e), "reshape") and e.ndim]
    for path, array in found[1:]:
        is_labels = path == (1,) or _LABELS.fullmatch(str(path[-1]))
        if is_labels and array.ndim == 1 and "int" in str(array.dtype):
            labels = [] if (values := flat_values(array)) is None else values[:512].tolist()
            are_lengths = found[0][1].ndim < 4 and max(labels, default=0) in found[0][1].shape[1:]
            return [] if are_lengths else labels
    return []


def _is_a_mask(path: tuple[Any, ...], array: Any, earlier: dict[tuple[Any, ...], Any]) -> bool:
    name, first = str(path).lower(), next(iter(earlier.values()))
    is_of_classes = "int" in str(array.dtype) or re.search("mask|seg|label", name)
    fits = (
        array is not first
        and array.ndim > 2
        and first.ndim > 3
        and array.shape[-2:] == first.shape[-2:]
    )
    return bool(fits and is_of_classes and not re.search("attention|pixel_mask|pad|ignore", name))


def _padding_of_audio(arrays: dict[tuple[Any, ...], Any]) -> dict[str, int]:
    """Rows of thousands of floats count as waveforms, and the zeros at their ends as padding."""
    for array in arrays.values():
        is_rows = array.ndim == 2 or (array.ndim == 3 and array.shape[1] == 1)
        if is_rows and array.shape[-1] >= _SHORTEST_WAVEFORM and "float" in str(array.dtype):
            rows = array_of(array)[:16].reshape(-1, array.shape[-1])[:, ::-16] != 0
            if rows[:, -8:].mean() > 0.5:  # or they are sparse features
                padding = np.where(rows.any(axis=1), rows.argmax(axis=1), rows.shape[1])
                has_lengths = (
                    any(re.search("len|mask", str(path)) for path in arrays) or len(arrays) > 2
                )
                return {
                    keys.AUDIO_PLACES: rows.size,
                    keys.AUDIO_PADDING: int(padding.sum()),
                    keys.HAS_LENGTHS: has_lengths,
                }
    return {}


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
