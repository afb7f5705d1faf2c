"""The objects that a dataset is made of. They are found without running the user's code."""

import gc
from collections.abc import Iterator
from functools import partial
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

_DEEPEST, _MOST_PARTS, _MOST_OBJECTS = 6, 64, 2000
_LEAVES = (type, str, bytes, ModuleType)


def attributes(value: Any) -> dict[str, Any]:
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}


def unwrapped(dataset: Any) -> Any:
    """The dataset behind the stand-in that `faster` gives."""
    if hasattr(type(dataset), "_faster_original"):
        return dataset._faster_original
    return dataset


def reachable(root: Any, root_name: str = "dataset") -> Iterator[tuple[str, Any]]:
    """Yields each part with its name. It does not go into long lists."""
    waiting, seen = [(root_name, root, 0)], set()
    for name, held, depth in islice(waiting, _MOST_OBJECTS):
        value = unwrapped(held)
        if id(value) in seen or issubclass(type(value), _LEAVES):
            continue
        seen.add(id(value))
        yield name, value
        if depth < _DEEPEST and len(parts := _parts_of(value)) <= _MOST_PARTS:
            waiting += [(f"{name}.{key}", each, depth + 1) for key, each in list(parts.items())]


def _parts_of(value: Any) -> dict[Any, Any]:
    kind = type(value)
    if kind is dict:
        return value
    if kind in (list, tuple):
        return dict(enumerate(value[: _MOST_PARTS + 1]))
    if kind is MethodType:
        return {"__self__": value.__self__}
    if kind is partial:
        return {"func": value.func, "args": value.args, **value.keywords}
    if kind is FunctionType:
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        return {name: held for name, cell in cells for held in gc.get_referents(cell)}
    return attributes(value)
