"""A state as plain data, which `torch.load` takes without `weights_only=False`.

Libraries put arrays and records of their own into their states. Each becomes a dict that names
its kind. Restoring one imports nothing and calls no constructor.
"""

import dataclasses
import sys
from collections import deque
from enum import Enum
from functools import reduce
from typing import Any

import numpy as np
import torch

_KIND = "loaderbench kind"
_PLAIN = (bool, int, float, str, type(None))


def to_plain(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if torch.is_tensor(value):
        return value.as_subclass(torch.Tensor).clone()
    if kind in (list, tuple):
        return kind(map(to_plain, value))
    if kind is dict:
        return {to_plain(key): to_plain(each) for key, each in value.items()}
    return {_KIND: f"{kind.__module__}:{kind.__qualname__}", "parts": to_plain(_parts_of(value))}


def _parts_of(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return value.dtype.str, value.shape, value.tobytes().hex()
    if isinstance(value, Enum):
        return value.name
    if isinstance(value, dict):
        return dict(value)
    if isinstance(value, tuple | set | deque):
        return list(value)
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    raise TypeError(f"The library's state holds a {type(value).__name__}, which is no plain data.")


def from_plain(value: Any) -> Any:
    """Leaves the objects in a state of an earlier version as they are."""
    if type(value) in (list, tuple):
        return type(value)(map(from_plain, value))
    if type(value) is not dict:
        return value
    if _KIND not in value:
        return {key: from_plain(each) for key, each in value.items()}
    module, _colon, name = value[_KIND].partition(":")
    kind: Any = reduce(getattr, name.split("."), sys.modules[module])
    return _restored(kind, from_plain(value["parts"]))


def _restored(kind: Any, parts: Any) -> Any:
    if kind is bytes:
        return bytes.fromhex(parts)
    if issubclass(kind, np.ndarray | np.generic):
        array = np.frombuffer(bytearray.fromhex(parts[2]), parts[0]).reshape(parts[1])
        return array if kind is np.ndarray else array[()]
    if issubclass(kind, Enum):
        return kind[parts]
    if kind in (set, deque):
        return kind(parts)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, parts)
    if issubclass(kind, dict):
        (made := kind.__new__(kind)).update(parts)
        return made
    if not dataclasses.is_dataclass(kind):
        raise ValueError(f"This state names {kind}, which no state holds.")
    made = object.__new__(kind)  # type: ignore[arg-type]
    for name, part in parts.items():
        object.__setattr__(made, name, part)
    return made
