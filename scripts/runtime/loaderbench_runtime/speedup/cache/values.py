"""A value as JSON and raw arrays, which serves both to know a call and to keep its result."""

import hashlib
import json
import math
import sys
from collections.abc import Callable
from enum import Enum
from functools import cache
from pathlib import PosixPath
from types import FunctionType
from typing import Any

import numpy as np
import torch

try:
    from xxhash import xxh3_128 as _hash
except ImportError:  # `watch` brings this code into a Python that may lack it
    _hash = hashlib.sha1  # type: ignore[assignment, misc, unused-ignore]

ALIGNMENT = 64
_PLAIN = (type(None), bool, int, float, str)
_TUPLES: dict[str, Any] = {"tuple": tuple, "Size": torch.Size}
_KNOWN_BY_REPR = (slice, range, type(...), torch.device)
_BARE_BASES = ("abc", "typing", "collections")  # whose classes hold nothing outside of __dict__
Hook = Callable[[Any], Any]


class UnknownValueError(Exception):
    """It may hold more than can be seen, or run the user's code."""


def digest(*parts: Any) -> bytes:
    running = _hash()
    for part in parts:
        running.update(part)
    return running.digest()[:16]


class Description:
    def __init__(
        self, value: Any, library: str = "", parts_of: Hook | None = None, state_of: Hook = vars
    ) -> None:
        """A `library`'s objects count by their `state_of`. `parts_of` takes others apart."""
        self._library, self._parts_of, self._state_of = library, parts_of, state_of
        self._numbers: dict[int, int] = {}
        self.objects: list[Any] = []  # that can be changed, so that it matters if one comes twice
        self.arrays: list[Any] = []
        self.is_restorable = True
        self.text = json.dumps(self._tree(value)).encode()

    def digest(self) -> bytes:
        return digest(self.text, *map(_dense, self.arrays))

    def size(self) -> int:
        return sum(_padded(each) for each in (8 + len(self.text), *(a.nbytes for a in self.arrays)))

    def buffers(self) -> list[Any]:
        """What `restored` reads, once they are joined."""
        parts = [len(self.text).to_bytes(8, "little") + self.text, *map(_dense, self.arrays)]
        return [each for part in parts for each in (part, bytes(-len(part) % ALIGNMENT))]

    def _tree(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind in (tuple, torch.Size):
            return [kind.__name__, *map(self._tree, value)]
        if issubclass(kind, Enum):
            return ["enum", kind.__module__, kind.__qualname__, value.name]
        if issubclass(kind, np.generic) and value.dtype.kind in "biufc":
            return ["scalar", value.dtype.str, value.tobytes().hex()]
        if kind in (PosixPath, torch.dtype, np.str_):
            return [kind.__name__, str(value)]
        if id(value) in self._numbers:
            return ["same", self._numbers[id(value)]]
        tree = self._object(value)
        self._numbers[id(value)] = len(self.objects)
        self.objects.append(value)
        return tree

    def _object(self, value: Any) -> Any:
        kind: Any = type(value)
        if kind is list:
            return ["list", *map(self._tree, value)]
        if kind is dict:
            return ["dict", *(self._tree(each) for item in value.items() for each in item)]
        if kind is np.ndarray:
            return ["array", *self._array(value), value.flags.writeable]
        if kind is torch.Tensor:  # `numpy` refuses gradients, devices and unusual layouts
            return ["tensor", *self._array(value.numpy()), True]
        if self._parts_of and (parts := self._parts_of(value)) is not None:
            return ["parts", self._tree(parts)]
        self.is_restorable = False
        if kind is bytes:
            return ["bytes", *self._array(np.frombuffer(value, np.uint8))]
        is_dtype = issubclass(kind, np.dtype) or (kind is type and value.__module__ == "numpy")
        if is_dtype or kind in _KNOWN_BY_REPR or value is float or value is int:
            return ["repr", repr(value)]
        if kind is FunctionType and _home(value) == self._library and not value.__closure__:
            return ["function", value.__module__, value.__qualname__, value.__code__.co_firstlineno]
        if _is_all_of(self._library, kind):
            return ["object", kind.__module__, kind.__qualname__, self._tree(self._state_of(value))]
        raise UnknownValueError(kind.__name__)

    def _array(self, array: Any) -> list[Any]:
        if array.dtype.kind not in "biufcSU" or array.dtype.metadata:
            raise UnknownValueError(str(array.dtype))
        steps = zip(array.strides, array.shape, strict=True)
        self.is_restorable &= all(stride > 0 or side < 2 for stride, side in steps)
        self.arrays.append(array)
        return [array.dtype.str, array.shape, array.strides]


def _home(function: FunctionType) -> str:
    return function.__globals__.get("__name__", "").partition(".")[0]


@cache
def _is_all_of(library: str, kind: Any) -> bool:
    """Whether neither a base nor a method of the class comes from elsewhere."""
    bases = [b for b in kind.__mro__[:-1] if b.__module__.partition(".")[0] not in _BARE_BASES]
    methods = [each for base in bases for each in vars(base).values() if type(each) is FunctionType]
    homes = {base.__module__.partition(".")[0] for base in bases} | set(map(_home, methods))
    return bool(bases) and homes - {"loaderbench_runtime", *sys.stdlib_module_names} == {library}


def _padded(size: int) -> int:
    return size + -size % ALIGNMENT


def _in_memory_order(array: Any) -> Any:
    if array.flags.c_contiguous:
        return array
    return array.transpose(sorted(range(array.ndim), key=lambda axis: -array.strides[axis]))


def _dense(array: Any) -> Any:
    return np.ascontiguousarray(_in_memory_order(array)).reshape(-1).view(np.uint8)


def restored(buffer: Any, build: Hook | None = None) -> tuple[Any, list[Any]]:
    """The value whose `buffers` these are, and its arrays, which lie in them. No code is run."""
    end = 8 + int.from_bytes(buffer[:8].tobytes(), "little")
    reader = _Reader(buffer, _padded(end), build)
    return reader.value(json.loads(buffer[8:end].tobytes())), reader.arrays


class _Reader:
    def __init__(self, buffer: Any, start: int, build: Any) -> None:
        self._buffer, self._place, self._build = buffer, start, build
        self._objects: list[Any] = []
        self.arrays: list[Any] = []

    def value(self, tree: Any) -> Any:
        if type(tree) is not list:
            return tree
        tag, *parts = tree
        if tag in _TUPLES:
            return _TUPLES[tag]([*map(self.value, parts)])
        if tag == "same":
            return self._objects[parts[0]]
        if tag in _LEAVES:
            return _LEAVES[tag](*parts)
        self._objects.append(value := self._object(tag, parts))
        return value

    def _object(self, tag: str, parts: list[Any]) -> Any:
        if tag in ("array", "tensor"):
            return self._array(*parts) if tag == "array" else torch.from_numpy(self._array(*parts))
        values = [*map(self.value, parts)]
        if tag == "dict":
            return dict(zip(values[::2], values[1::2], strict=True))
        return values if tag == "list" else self._build(*values)

    def _array(self, dtype: str, shape: list[int], strides: list[int], is_writeable: bool) -> Any:
        if (kind := np.dtype(dtype)).hasobject:
            raise UnknownValueError(dtype)
        size = kind.itemsize * math.prod(shape)
        span = kind.itemsize + sum(s * (side - 1) for s, side in zip(strides, shape, strict=True))
        stored = self._buffer[self._place : self._place + size]
        self._place += _padded(size)
        has_gaps = size and span != size
        array: Any = np.ndarray(
            shape, kind, np.zeros(span, "u1") if has_gaps else stored, 0, strides
        )
        if has_gaps:
            target = _in_memory_order(array)
            target[...] = stored.view(kind).reshape(target.shape)
        array.flags.writeable = is_writeable
        self.arrays.append(array)
        return array


def _member(module: str, name: str, member: str) -> Enum:
    if not issubclass(kind := vars(sys.modules[module])[name], Enum):
        raise UnknownValueError(name)
    return kind[member]


_DTYPES = {str(each): each for each in vars(torch).values() if type(each) is torch.dtype}
_LEAVES: dict[str, Callable[..., Any]] = {
    "enum": _member,
    "scalar": lambda dtype, text: np.frombuffer(bytes.fromhex(text), dtype)[0],
    "dtype": _DTYPES.__getitem__,
    "PosixPath": PosixPath,
    "str_": np.str_,
}
