"""Stand-ins for the user's dataset, which make its samples with shortcuts and are otherwise it."""

import copy
from functools import cache, partial, update_wrapper
from types import MethodType
from typing import Any

from torch.utils.data import IterableDataset

from loaderbench_runtime.speedup.fetching import join_fetch
from loaderbench_runtime.speedup.read_ahead import ReadAhead
from loaderbench_runtime.speedup.shortcuts import Shortcuts

# Their datasets' methods derive new datasets, as Accelerate has `shard` do for each rank.
_DERIVING_LIBRARIES = ("datasets", "webdataset")
# Python looks for these on the type, so a stand-in has just those that its original has.
_PASSED_ON = ("__len__", "__bool__", "__contains__", "__setitem__", "__delitem__", "__call__")


class _StandIn:
    """Passes for the original in `isinstance`, and shares all its attributes."""

    __slots__ = ("__weakref__", "_faster_original", "_faster_shortcuts")

    def __init__(self, original: Any, shortcuts: Shortcuts) -> None:
        object.__setattr__(self, "_faster_original", original)
        object.__setattr__(self, "_faster_shortcuts", shortcuts)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self._faster_original.__class__

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._faster_original, name)
        if type(value) is MethodType and value.__module__.partition(".")[0] in _DERIVING_LIBRARIES:
            return update_wrapper(partial(_deriving, self, value), value)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._faster_original, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._faster_original, name)

    def __repr__(self) -> str:
        return repr(self._faster_original)

    def __add__(self, other: Any) -> Any:
        return self.__class__.__add__(self, other)

    def __copy__(self) -> Any:
        return stand_in_for(copy.copy(self._faster_original), self._faster_shortcuts)

    def __reduce_ex__(self, _protocol: Any) -> tuple[Any, ...]:
        return stand_in_for, (self._faster_original, self._faster_shortcuts)

    def __deepcopy__(self, memo: Any) -> Any:
        return stand_in_for(copy.deepcopy(self._faster_original, memo), self._faster_shortcuts)


def _deriving(stand_in: Any, method: Any, /, *arguments: Any, **keywords: Any) -> Any:
    result = method(*arguments, **keywords)
    if type(result) is type(stand_in._faster_original):
        return stand_in_for(result, stand_in._faster_shortcuts)
    return result


def _get_item(stand_in: Any, key: Any) -> Any:
    will_collate = join_fetch(shortcuts := stand_in._faster_shortcuts)
    with shortcuts.in_use():
        sample = stand_in._faster_original[key]
    shortcuts.count(1, will_collate=will_collate)
    return sample


def _get_items(stand_in: Any, keys: list[Any]) -> Any:
    dataset, shortcuts = stand_in._faster_original, stand_in._faster_shortcuts
    will_collate = join_fetch(shortcuts)
    with shortcuts.in_use() as scope, ReadAhead(dataset, keys) as scope.read_ahead:
        if getattr(dataset, "__getitems__", None):
            samples = dataset.__getitems__(keys)
        else:
            samples = [dataset[key] for key in keys]
    shortcuts.count(len(keys), will_collate=will_collate)
    return samples


def _iterate(stand_in: Any) -> Any:
    with stand_in._faster_shortcuts.in_use():
        iterator = iter(stand_in._faster_original)
    return iterator_like(stand_in, iterator)


def _next(stand_in: Any) -> Any:
    will_collate = join_fetch(shortcuts := stand_in._faster_shortcuts)
    with shortcuts.in_use():
        sample = next(stand_in._faster_original, _StandIn)
    shortcuts.count(1, sample is _StandIn, will_collate)
    if sample is _StandIn:
        raise StopIteration
    return sample


class _Iterator(_StandIn):
    """A stand-in too, since StatefulDataLoader asks an iterator for its state."""

    __slots__ = ()
    __next__ = _next

    def __iter__(self) -> Any:
        return self


_SPED_UP = {"__getitem__": _get_item, "__iter__": _iterate, "__next__": _next}


def _passed_on(name: str) -> Any:
    def method(stand_in: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return getattr(stand_in._faster_original, name)(*arguments, **keywords)

    return method


@cache
def _class_for(kind: Any) -> Any:
    members: dict[str, Any] = {name: _passed_on(name) for name in _PASSED_ON} | _SPED_UP
    members = {n: m for n, m in members.items() if any(n in vars(base) for base in kind.__mro__)}
    if "__getitem__" in members and not issubclass(kind, IterableDataset):
        members["__getitems__"] = _get_items
    return type(kind.__name__, (_StandIn,), members | {"__slots__": ()})


def stand_in_for(dataset: Any, shortcuts: Shortcuts) -> Any:
    kind: Any = type(dataset)
    return _class_for(kind)(dataset, shortcuts)


def shortcuts_of(dataset: Any) -> Shortcuts | None:
    return dataset._faster_shortcuts if issubclass(type(dataset), _StandIn) else None


def iterator_like(stand_in: Any, iterator: Any) -> Any:
    """Gives a stream's iterator, which has begun already, the shortcuts of a stand-in."""
    return _Iterator(iterator, stand_in._faster_shortcuts)
