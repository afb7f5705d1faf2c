"""Stand-ins for the user's dataset, which make its samples with shortcuts and are otherwise it."""

import copy
import os
from collections.abc import Iterator, Sized
from contextlib import contextmanager, nullcontext
from typing import Any

from torch.utils.data import IterableDataset

from loaderbench_runtime.images.shortcuts.deferred import settle_all
from loaderbench_runtime.images.shortcuts.opencv import use_one_thread
from loaderbench_runtime.images.shortcuts.patching import Shortcuts
from loaderbench_runtime.worker_memory import is_worker_process, reuse_memory_in_worker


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
        return getattr(self._faster_original, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._faster_original, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._faster_original, name)

    def __repr__(self) -> str:
        return repr(self._faster_original)

    def __add__(self, other: Any) -> Any:
        return self.__class__.__add__(self, other)

    def __copy__(self) -> Any:
        return type(self)(copy.copy(self._faster_original), self._faster_shortcuts)

    def __reduce_ex__(self, _protocol: Any) -> tuple[Any, ...]:
        return type(self), (self._faster_original, self._faster_shortcuts)


@contextmanager
def _in_use(shortcuts: Shortcuts) -> Iterator[None]:
    if is_worker_process():
        reuse_memory_in_worker()
        use_one_thread(os.getpid())
    with shortcuts:
        yield


class _Indexed(_StandIn):
    __slots__ = ()

    def __getitem__(self, key: Any) -> Any:
        with _in_use(self._faster_shortcuts):
            return settle_all(self._faster_original[key])

    def __getitems__(self, keys: list[Any]) -> Any:
        dataset, shortcuts = self._faster_original, self._faster_shortcuts
        reader = shortcuts.reader
        ahead = reader.ahead_of(dataset, keys) if reader and reader.is_slow else nullcontext()
        with _in_use(shortcuts), ahead:
            if getattr(dataset, "__getitems__", None):
                return settle_all(dataset.__getitems__(keys))
            return settle_all([dataset[key] for key in keys])


class _Stream(_StandIn):
    __slots__ = ()

    def __iter__(self) -> Any:
        with _in_use(self._faster_shortcuts):
            return _StreamIterator(iter(self._faster_original), self._faster_shortcuts)


class _StreamIterator(_StandIn):
    """A stand-in too, since StatefulDataLoader asks an iterator for its state."""

    __slots__ = ()

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        with _in_use(self._faster_shortcuts):
            return settle_all(next(self._faster_original))


class _WithLength(_StandIn):
    __slots__ = ()

    def __len__(self) -> int:
        return len(self._faster_original)


class _SizedIndexed(_Indexed, _WithLength):
    __slots__ = ()


class _SizedStream(_Stream, _WithLength):
    __slots__ = ()


def stand_in_for(dataset: Any, shortcuts: Shortcuts) -> Any:
    if isinstance(dataset, IterableDataset):
        return (_SizedStream if isinstance(dataset, Sized) else _Stream)(dataset, shortcuts)
    return (_SizedIndexed if isinstance(dataset, Sized) else _Indexed)(dataset, shortcuts)


def original_of(dataset: Any) -> Any:
    return dataset._faster_original if issubclass(type(dataset), _StandIn) else dataset


def iterator_like(stand_in: Any, iterator: Any) -> Any:
    """Gives a stream's iterator, which has begun already, the shortcuts of a stand-in."""
    return _StreamIterator(iterator, stand_in._faster_shortcuts)
