"""Puts shortcuts in the place of libraries' functions, for one thread and for a short while.

A shortcut draws no random number, so the user's code draws what it always did. It gives
NotImplemented for a call that it does not know, which then goes to the library.
"""

import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any, NamedTuple

from loaderbench_runtime.images.views import Habit

ALWAYS = ""  # the name of the patches that all shortcuts rely on


class Patch(NamedTuple):
    shortcut: str
    module: str  # which is left alone unless the program has imported it
    owner: str  # a class in the module, or "" for the module itself
    attribute: str
    replacement: Callable[..., Any]


@dataclass
class Notes:
    """What was seen while shortcuts were in use."""

    used: set[str] = field(default_factory=set)
    missing_packages: set[str] = field(default_factory=set)
    unknown_steps: set[str] = field(default_factory=set)


class Shortcuts:
    """A choice of shortcuts, which are in use inside `with`."""

    def __init__(
        self, names: Iterable[str], patches: Iterable[Patch], cache: Any = None, reader: Any = None
    ) -> None:
        self.names = frozenset(names)
        self.patches = {p for p in patches if self.names and p.shortcut in (ALWAYS, *self.names)}
        self.cache, self.reader = cache, reader
        self.notes, self.habit = Notes(), Habit()

    def only(self, names: Iterable[str]) -> "Shortcuts":
        return Shortcuts(names, self.patches, self.cache, self.reader)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shortcuts, (self.names, self.patches, self.cache, self.reader)

    def __enter__(self) -> None:
        with _installed.lock:
            for patch in self.patches:
                _installed.add(patch)
        _thread.stack.append(self)

    def __exit__(self, *_error: object) -> None:
        _thread.stack.pop()
        with _installed.lock:
            for patch in self.patches:
                _installed.remove(patch)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.stack: list[Shortcuts] = [_NONE]


class _Installed:
    """The patches that are in place, each for as long as some thread uses it."""

    def __init__(self) -> None:
        self.lock, self._users = threading.Lock(), Counter[Patch]()
        self._originals: dict[Patch, tuple[Any, Any]] = {}
        os.register_at_fork(after_in_child=lambda: setattr(self, "lock", threading.Lock()))

    def add(self, patch: Patch) -> None:
        self._users[patch] += 1
        if patch in self._originals:
            return
        owner: Any = sys.modules.get(patch.module)
        owner = getattr(owner, patch.owner, None) if patch.owner else owner
        if owner and (original := vars(owner).get(patch.attribute)):
            self._originals[patch] = owner, original
            setattr(owner, patch.attribute, _switch(patch, original))

    def remove(self, patch: Patch) -> None:
        self._users[patch] -= 1
        if not self._users[patch] and patch in self._originals:
            owner, original = self._originals.pop(patch)
            if vars(owner)[patch.attribute] is _switch(patch, original):  # or the user set another
                setattr(owner, patch.attribute, original)


_NONE = Shortcuts([], [])
_thread, _installed = _Thread(), _Installed()


@lru_cache(256)
def _switch(patch: Patch, original: Any) -> Callable[..., Any]:
    @wraps(original, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        if patch in _thread.stack[-1].patches:
            result = patch.replacement(*arguments, **keywords)
            if result is not NotImplemented:
                return result
        return original(*arguments, **keywords)

    return call


def current() -> Shortcuts:
    return _thread.stack[-1]


def note_use(shortcut: str) -> None:
    current().notes.used.add(shortcut)


@contextmanager
def suspended() -> Iterator[None]:
    """Lets a shortcut call the function that it stands in for."""
    _thread.stack.append(_NONE)
    try:
        yield
    finally:
        _thread.stack.pop()
