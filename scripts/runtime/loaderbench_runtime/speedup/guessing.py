"""Guesses a sample's files from the lists that its dataset holds. None of the user's code runs."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import ConcatDataset, Subset

_SEQUENCES = (list, tuple, range, np.ndarray, torch.Tensor)
_SUFFIX = re.compile(r"\.\w{1,5}\Z")
_INDEX, _MOST_FIELDS, _DEEPEST = "#", 16, 2
Names = dict[str, str]  # the texts that belong to a sample, by the list and field that hold each


class Pattern(NamedTuple):
    """How a path is made from one of a sample's names."""

    field: str
    before: str
    after: str
    digits: int = 0  # to which an index is padded

    def path_for(self, names: Names) -> str | None:
        name = names.get(self.field)
        return name and self.before + name.zfill(self.digits) + self.after


def names_of(dataset: Any, key: Any) -> Names:
    if type(key) is str:
        return {_INDEX: key}
    if not issubclass(type(key), int | np.integer):
        return {}
    dataset, key = _innermost(dataset, int(key))
    names = dict(_listed(dataset, key, "", 0))
    stems = {f"{field} stem": PurePath(name).stem for field, name in names.items()}
    return {_INDEX: str(key)} | names | stems


def pattern_of(path: str, names: Names) -> Pattern | None:
    """The pattern that explains most of a path which was opened for the sample."""
    file_name = os.path.basename(path)
    for field, name in sorted(names.items(), key=lambda item: -len(item[1])):
        if field == _INDEX and name.isdigit():
            if number := re.search(rf"(?<!\d)0*{name}(?=\D*(\.\w+)?\Z)(?!\d)", path):
                digits = len(number[0]) * number[0].startswith("0")
                return Pattern(field, path[: number.start()], path[number.end() :], digits)
        elif name and name in path and os.path.basename(name) in file_name:
            before, _name, after = path.rpartition(name)
            return Pattern(field, before, after)
    return None


def likely_paths(dataset: Any, key: Any, names: Names) -> list[str]:
    """Names that look like files, as they are and below the dataset's folders.

    They are all there is to go by where a library opens the file in native code.
    """
    files = [name for name in dict.fromkeys(names.values()) if _SUFFIX.search(name)]
    if not files or type(key) is str:
        return files
    attributes = _attributes(_innermost(dataset, int(key))[0]).values()
    folders = ["", *(str(each) for each in attributes if _is_text(each))]
    return list(dict.fromkeys(os.path.join(folder, file) for file in files for folder in folders))


def _innermost(dataset: Any, key: int) -> tuple[Any, int]:
    own = _attributes(dataset)
    if issubclass(type(dataset), Subset) and type(own["indices"]) in _SEQUENCES:
        return _innermost(own["dataset"], int(own["indices"][key]))
    if issubclass(type(dataset), ConcatDataset):
        number = bisect_right(ends := own["cumulative_sizes"], key)
        return _innermost(own["datasets"][number], key - (ends[number - 1] if number else 0))
    return dataset, key


def _listed(holder: Any, key: int, place: str, depth: int) -> Iterator[tuple[str, str]]:
    for name, value in _attributes(holder).items():
        is_table = type(value).__module__.startswith("pandas") and hasattr(value, "iloc")
        if is_table or type(value) in (list, tuple, np.ndarray):
            if getattr(value, "ndim", 1) and 0 <= key < len(value):
                yield from _texts_in((value.iloc if is_table else value)[key], f"{place}.{name}")
        elif depth < _DEEPEST and not callable(value):  # as timm's dataset holds a reader
            yield from _listed(value, key, f"{place}.{name}", depth + 1)


def _texts_in(entry: Any, place: str) -> Iterator[tuple[str, str]]:
    if _is_text(entry) or issubclass(type(entry), int | np.integer):
        yield place, str(entry)[:4096]
        return
    fields: Any = _attributes(entry).items()
    if type(entry) is dict or type(entry).__module__.startswith("pandas"):
        fields = getattr(entry, "items", dict)()
    elif type(entry) is list or issubclass(type(entry), tuple):
        fields = enumerate(entry)
    for _count, (field, value) in zip(range(_MOST_FIELDS), fields, strict=False):
        if _is_text(value) or issubclass(type(value), int | np.integer):
            yield f"{place}[{field}]", str(value)[:4096]


def _is_text(value: Any) -> bool:
    return type(value) in (str, np.str_) or issubclass(type(value), PurePath)


def _attributes(value: Any) -> dict[str, Any]:
    try:
        return object.__getattribute__(value, "__dict__")  # past any `__getattr__` of the user's
    except AttributeError:
        return {}
