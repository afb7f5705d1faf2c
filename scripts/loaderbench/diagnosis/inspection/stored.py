"""What a dataset with random access stores of its samples. None of the user's code is run."""

import math
import os
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import ConcatDataset, Subset

from loaderbench.diagnosis.inspection.batches import UNREADABLE, fingerprint
from loaderbench.diagnosis.inspection.parts import attributes, reachable, unwrapped
from loaderbench.diagnosis.inspection.values import flat_values

_PLACES = 16  # the samples by which datasets are told apart
_ARRAYS = (np.ndarray, torch.Tensor)


class StoredSamples:
    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset
        self._columns: dict[int, dict[str, Any]] = {}

    def origin(self, index: int) -> int:
        """A fingerprint of a sample's file or stored row, or else of its place in this process."""
        base, index = self.resolved(index)
        return self._content(base, index) or fingerprint([id(base), length_of(base), index])

    def identity(self, length: int) -> int:
        """A fingerprint of the whole that other processes can compare with theirs."""
        places = [self.resolved(length * n // _PLACES) for n in range(_PLACES if length else 0)]
        fingerprints = [
            self._content(base, index) or _settings(base, index) for base, index in places
        ]
        return fingerprint([length, fingerprint(fingerprints)])

    def rows(self, indices: Sequence[int]) -> dict[tuple[str, int], int]:
        """A fingerprint of each stored array of these samples, unless it is still to be filled."""
        fingerprints = {}
        for base, index in map(self.resolved, indices):
            for name, row in self._cells(base, index).items():
                if _is_array(row) and _is_filled(flat_values(row)):
                    fingerprints[name, index] = fingerprint(row)
        return fingerprints

    def resolved(self, index: int) -> tuple[Any, int]:
        dataset = unwrapped(self._dataset)
        while type(dataset) in (Subset, ConcatDataset):
            if type(dataset) is Subset:
                dataset, index = dataset.dataset, int(dataset.indices[index])
            else:
                part = bisect_right(dataset.cumulative_sizes, index)
                index -= dataset.cumulative_sizes[part - 1] if part else 0
                dataset = dataset.datasets[part]
            dataset = unwrapped(dataset)
        return dataset, index

    def _cells(self, base: Any, index: int) -> dict[str, Any]:
        if id(base) not in self._columns:
            self._columns[id(base)] = _columns_of(base)
        cells = {}
        for name, column in self._columns[id(base)].items():
            cell = column[index] if 0 <= index < len(column) else None
            if type(cell) is dict:
                cell = list(cell.values())
            cells[name] = cell[0] if type(cell) in (list, tuple) and cell else cell
        return cells

    def _content(self, base: Any, index: int) -> int:
        cells = self._cells(base, index).values()
        for cell in cells:
            # A bare name may stand for another file in each dataset.
            if isinstance(cell, str | os.PathLike) and os.sep in (path := os.fspath(cell)):
                root = attributes(base).get("root") if not os.path.isabs(path) else None
                return fingerprint(
                    path if not root or path.startswith(str(root)) else f"{root}/{path}"
                )
        arrays = [cell for cell in cells if _is_array(cell)]
        return fingerprint(max(arrays, key=_size)) if arrays else UNREADABLE


def _columns_of(base: Any) -> dict[str, Any]:
    """The lists and arrays that have an entry for each sample."""
    length = length_of(base)
    return {
        name: part
        for name, part in reachable(base)
        if name.count(".") <= 2 and (type(part) is list or _is_array(part)) and len(part) == length
    }


def _settings(base: Any, index: int) -> int:
    plain = [each for each in attributes(base).values() if type(each) in (int, str, range)]
    return fingerprint(ascii([index, plain]))


def length_of(dataset: Any) -> int | None:
    try:
        return len(dataset)
    except (TypeError, NotImplementedError):
        return None


def _is_array(value: Any) -> bool:
    if not issubclass(type(value), _ARRAYS) or not value.ndim:
        return False
    if isinstance(value, np.ndarray):
        return True
    return value.is_cpu and value.layout == torch.strided and not value.is_nested


def _is_filled(values: Any) -> bool:
    return (
        values is not None and values.dtype.kind in "fiu" and values[:: len(values) // 64 | 1].any()
    )


def _size(array: Any) -> int:
    return math.prod(array.shape)
